from pathlib import Path

from snakemake.script import snakemake

from efos.job import job
from efos.report.tables import write_tables

with job(snakemake):
    write_tables(
        [Path(result).parent for result in snakemake.input.results],
        Path(snakemake.output[0]).parent,
    )
