from pathlib import Path

from snakemake.script import snakemake

from efos.data.options import SplitOptions
from efos.data.sources.settings import DatasetSettings
from efos.data.sources.table import prepare_entry
from efos.job import job
from efos.spark.settings import SparkSettings

with job(snakemake):
    prepare_entry(
        snakemake.wildcards.dataset,
        DatasetSettings(**snakemake.params.entry),
        Path(snakemake.input[0]) if snakemake.input else None,
        SplitOptions(**snakemake.params.split),
        snakemake.params.seed,
        SparkSettings(**snakemake.params.spark),
        Path(snakemake.output.prepared),
    )
