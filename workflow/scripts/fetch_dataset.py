from pathlib import Path

from snakemake.script import snakemake

from efos.data.sources.fetch import fetch
from efos.data.sources.settings import DatasetSettings
from efos.job import job

with job(snakemake):
    params = snakemake.params
    entry = DatasetSettings(**params.entry)
    fetch(snakemake.wildcards.dataset, entry, Path(params.downloads), params.without)
