import sys
from typing import TYPE_CHECKING

from efos.pipeline.job import name_of
from efos.pipeline.workers import run_tuning_job, turn_of

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

request = {
    "name": name_of(snakemake),
    "log": snakemake.log[0],
    "prepared": snakemake.input.prepared,
    "trace": snakemake.input.trace or None,
    "result": snakemake.output.result,
    "options": snakemake.params.options,
    "spark": snakemake.params.spark,
    "energy": snakemake.params.energy,
    "threads": snakemake.threads,
    "mem_mb": snakemake.resources.mem_mb,
}
turns = snakemake.resources.get(turn_of(snakemake.params.options["algorithm"]))
try:
    sys.exit(run_tuning_job(request, has_turn=bool(turns)))
except KeyboardInterrupt:
    sys.exit(130)
