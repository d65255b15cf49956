from pathlib import Path

from snakemake.script import snakemake

from efos.data.sources.settings import Synthetic
from efos.data.sources.synthetic import generate
from efos.job import job

with job(snakemake):
    params = snakemake.params
    generate(Synthetic(**params.synthetic), params.seed, Path(snakemake.output.csv))
