from pathlib import Path

from snakemake.script import snakemake

from efos.data.sources.settings import DatasetSettings
from efos.data.sources.table import convert_entry
from efos.job import job

with job(snakemake):
    convert_entry(
        snakemake.wildcards.dataset,
        DatasetSettings(**snakemake.params.entry),
        Path(snakemake.params.downloads),
        [Path(file) for file in snakemake.input],
        Path(snakemake.output.table),
    )
