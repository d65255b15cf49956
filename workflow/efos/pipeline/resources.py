"""What a job asks for. The Snakefile imports this, so it stays light.

Rules use these for `threads` and `resources`, whose changes rerun nothing.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from efos.core.errors import EfosError
from efos.core.host import usable_cpus
from efos.data.dataset import DATASET_FILE, Dataset
from efos.runs import memory
from efos.runs.memory import MIN_HEAP_MB, node_mb
from efos.runs.options import RunOptions
from efos.spark.settings import SparkSettings

MAX_THREADS = 8  # fits the nodes of any cluster
MAX_HEAP_MB = 24_000  # the same

BRIEF_CELL_FITS = 20_000_000  # cells times fits; past it, Spark's start is a small part of a job

START_MINUTES = 10
SECONDS_PER_FIT = 15
CPU_SECONDS_PER_CELL = 15e-6  # a generous figure for the dearest fit: 100 passes of the network


def _twins_mb(dataset: Dataset, options: RunOptions) -> int:
    return memory.twins_mb(dataset, options.twin_memory_mb) if options.uses_twins else 0


def within_job(
    spark: SparkSettings, prepared: Path, options: RunOptions, threads: int, mem_mb: int
) -> SparkSettings:
    """Return `spark` with the cores and the heap that the job was really given."""
    twins_mb = _twins_mb(Dataset.load(prepared / DATASET_FILE), options)
    heap_mb = memory.heap_within(spark, mem_mb - twins_mb)
    return spark.model_copy(update={"cores": threads, "memory_mb": heap_mb})


def cpus() -> int:
    return math.ceil(usable_cpus())


def _dataset(input: Any) -> Dataset | None:
    """Return None until it is prepared. Snakemake asks again before it starts the job."""
    file = Path(input.prepared) / DATASET_FILE
    return Dataset.load(file) if file.is_file() else None


def tuning_threads(spark: SparkSettings, workflow: Any) -> Callable[..., int]:
    """Return one thread for each of a node's partitions. `workflow` is the Snakefile's."""

    def threads(wildcards: Any, input: Any) -> int:
        dataset = None if spark.master else _dataset(input)
        partitions = math.ceil(dataset.partitions / spark.nodes) if dataset else 1
        wanted = spark.cores or min(partitions, MAX_THREADS)
        on_cluster = workflow.non_local_exec or workflow.remote_exec
        return wanted if on_cluster else min(wanted, cpus())

    return threads


def tuning_resources(
    spark: SparkSettings, fits: int, options_of: Callable[[str], RunOptions]
) -> dict[str, Any]:
    """Return those of a job of at most `fits` fits. A retry gets twice the time and more heap."""

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        heap_mb, twins_mb = MIN_HEAP_MB, 0
        if dataset := _dataset(input):
            options = options_of(wildcards.run)
            twins_mb = _twins_mb(dataset, options)
            with suppress(EfosError):  # the job itself reports an algorithm that does not suit
                heap_mb = memory.wanted_heap_mb(dataset, [options.algorithm_for(dataset)], spark)
        return node_mb(spark, (spark.memory_mb or min(heap_mb, MAX_HEAP_MB)) * attempt) + twins_mb

    def runtime(wildcards: Any, input: Any, attempt: int, threads: int) -> int:
        dataset = _dataset(input)
        cells = dataset.about.rows * dataset.values_per_row if dataset else 0
        seconds = SECONDS_PER_FIT + cells * CPU_SECONDS_PER_CELL / (threads * spark.nodes)
        return math.ceil(START_MINUTES + fits * seconds / 60) * 2 ** (attempt - 1)

    # With `mpi` the executor runs the job once, and leaves the other nodes to it.
    across = {"nodes": spark.nodes, "tasks": spark.nodes, "mpi": "srun"} if spark.nodes > 1 else {}
    return {"mem_mb": mem_mb, "runtime": runtime, **across}


def worker_turns(fits: int) -> Callable[..., int]:
    """Return 1 for a brief job, which waits for its algorithm's worker, and 0 for any other."""

    def turns(wildcards: Any, input: Any) -> int:
        if not (dataset := _dataset(input)):
            return 0
        return int(dataset.about.rows * dataset.values_per_row * fits <= BRIEF_CELL_FITS)

    return turns


def table_resources(mb_per_input_mb: float, heap: int | None = None) -> dict[str, Any]:
    """Return those of a job that reads a table: with Arrow or, if it is a URI, with Spark."""
    least_mb = node_mb(SparkSettings(), heap or MIN_HEAP_MB)

    def input_mb(files: Iterable[str]) -> float:
        return sum(path.stat().st_size for path in map(Path, files) if path.is_file()) / 1e6

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return max(least_mb, math.ceil(1500 + input_mb(input) * mb_per_input_mb)) * attempt

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(START_MINUTES + input_mb(input) / 200) * 2 ** (attempt - 1)

    return {"mem_mb": mem_mb, "runtime": runtime}
