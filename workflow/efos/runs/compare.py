"""One or several algorithms on one prepared data set: all their twins first, then one Spark."""

import hashlib
import json
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from efos.algorithms.shared.base import Algorithm
from efos.core.energy import Energy
from efos.core.errors import Untunable
from efos.core.host import usable_cpus, usable_memory_mb
from efos.core.result import RESULT_FILE, Result, TunedScore
from efos.data.dataset import DATASET_FILE, Dataset
from efos.data.features.matrix import check_scalable
from efos.energy.meter import Meter
from efos.energy.settings import EnergySettings
from efos.runs import memory
from efos.runs.folder import remove_outputs
from efos.runs.options import RunOptions, tuning_code
from efos.runs.run import Run
from efos.runs.session import LazySpark, SharedSpark
from efos.runs.source import PreparedSource
from efos.search.objective import PowerReadings
from efos.spark.settings import SparkSettings
from efos.tuning.evaluator import Progress
from efos.tuning.journal import Journal
from efos.tuning.ledger import Ledger, Tab, total

# Past this work, the optimising compiler earns back what it costs. On many rows it does so sooner,
# since the work then lies in a few hot loops.
SHORT_JOB_WORK, SHORT_JOB_WORK_ON_MANY_ROWS, MANY_ROWS = 10.0, 2.0, 200_000

OnProgress = Callable[[str, Progress], None]


def tune_prepared(
    prepared: Path,
    runs: Mapping[Path, RunOptions],
    spark: SparkSettings,
    energy: EnergySettings,
    *,
    root: Path | None = None,
    power: PowerReadings | None = None,
    progress: OnProgress | None = None,
    tuned: TunedScore | None = None,
    shared: SharedSpark | None = None,
) -> dict[Path, Result]:
    """Return each run's result, by its folder. One that fails does not stop the others.

    An earlier run's outputs in `root` go when the first new model is ready. With no `root`, as in
    the workflow, the same run may be under way already, and this waits for its result. A `shared`
    Spark is left running for the next run.
    """
    dataset, left_out = Dataset.load(prepared / DATASET_FILE), dict[str, str]()

    @contextmanager
    def may_fail(name: str) -> Iterator[None]:
        try:
            yield
        except Untunable as error:
            left_out[name] = str(error).replace(" Choose another algorithm.", "")
            if len(left_out) == len(runs):
                reasons = (f"{name}: {reason}" for name, reason in left_out.items())
                raise Untunable(
                    " ".join(reasons) if len(runs) > 1 else f"{name}: {error}"
                ) from error

    algorithms: dict[Path, Algorithm] = {}
    for out, options in runs.items():
        with may_fail(options.algorithm):
            algorithm = options.algorithm_for(dataset)
            check_scalable(dataset, algorithm.scaling)
            algorithms[out] = algorithm

    with ExitStack() as stack:
        # All journals stay until the last run ends, so that a killed comparison resumes whole.
        journals = {}
        for out in algorithms:
            fingerprint = fingerprint_of(dataset, runs[out], spark, energy, power)
            journals[out] = stack.enter_context(Journal(out, fingerprint, wait=root is None))
        if all(j.finished_by_another and (o / RESULT_FILE).exists() for o, j in journals.items()):
            return {out: Result.load(out / RESULT_FILE) for out in journals}
        is_first = shared is None or shared.is_unused
        meter = stack.enter_context(Meter(energy, since_process_start=is_first))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="efos-")))
        twin_memory_mb = max(options.twin_memory_mb for options in runs.values())
        settings = sized(spark, dataset, [*algorithms.values()], twin_memory_mb)
        session = shared.session_for(settings, meter) if shared else LazySpark(settings, meter)
        if not shared:
            stack.callback(session.stop)
        tab, started = Tab(meter), []
        for out, algorithm in algorithms.items():
            source = PreparedSource(prepared, dataset, algorithm.scaling, session, scratch)
            tell = progress and partial(progress, runs[out].algorithm)
            ledger = Ledger(tab, journals[out])
            started.append(Run(out, runs[out], algorithm, source, session, ledger, power, tell))
            started[-1].additions["tuned"] = tuned

        work, finished = 0.0, list[Run]()
        for run in started:
            with may_fail(run.options.algorithm), session.stopping_on_failure():
                work += run.search_on_twins()
        many_rows = dataset.about.rows >= MANY_ROWS
        session.short = work < (SHORT_JOB_WORK_ON_MANY_ROWS if many_rows else SHORT_JOB_WORK)

        def before_saving(out: Path) -> None:
            if root and not finished:
                remove_outputs(root, but=out)

        for run in started:
            if run.options.algorithm not in left_out:
                with may_fail(run.options.algorithm):
                    if shared:
                        run.warm_up()
                    run.finish(before_saving)
                    finished.append(run)
        if shared:
            session.cold_cost = finished[0].around_a_fit()
        else:
            session.stop()
        results = {}
        for run in finished:
            others = (total(other.ledger.charged()) for other in started if other is not run)
            run.additions["left_out"] = left_out
            results[run.out] = run.save_result(sum(others, Energy()))
        for run in finished:
            if run.options.tune_engine:
                job = spark.model_copy(update={"memory_mb": _job_heap_mb(spark, session.settings)})
                results[run.out] = _with_engine(run, results[run.out], prepared, job, progress)
    return results


def tune_in_job(
    prepared: Path,
    options: RunOptions,
    out: Path,
    spark: SparkSettings | None = None,
    energy: EnergySettings | None = None,
    trace: Path | None = None,
    shared: SharedSpark | None = None,
) -> Result:
    """Return the result of one job of the workflow, whose progress goes to its log."""
    metric, _ = options.aim(Dataset.load(prepared / DATASET_FILE))
    results = tune_prepared(
        prepared,
        {out: options},
        spark or SparkSettings(),
        energy or EnergySettings(),
        power=PowerReadings.of_trace(trace) if trace else None,
        progress=lambda _, progress: print(progress.describe(metric)),
        shared=shared,
    )
    return results[out]


def sized(
    spark: SparkSettings, dataset: Dataset, algorithms: list[Algorithm], twin_memory_mb: int
) -> SparkSettings:
    """Return `spark` with the cores and the heap that the job needs and the machine allows."""
    beside_twins = usable_memory_mb() - memory.twins_mb(dataset, twin_memory_mb)
    wanted = memory.wanted_heap_mb(dataset, algorithms, spark)
    cores = spark.cores or min(dataset.partitions, math.ceil(usable_cpus()))
    heap_mb = spark.memory_mb or min(wanted, memory.heap_within(spark, 0.9 * beside_twins))
    return spark.model_copy(update={"cores": cores, "memory_mb": heap_mb})


def fingerprint_of(
    dataset: Dataset,
    options: RunOptions,
    spark: SparkSettings,
    energy: EnergySettings,
    power: PowerReadings | None,
) -> str:
    """Return a hash of all that a resumed run must share with the killed one."""
    facts = [
        [spark.master, spark.conf],  # a retry has more memory, and must still resume
        energy.for_metering().model_dump(mode="json"),
        dataset.model_dump(mode="json"),
        options.model_dump(mode="json"),
        tuning_code(options.algorithm, options.method),
        power and list(power.watts),
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _job_heap_mb(given: SparkSettings, used: SparkSettings) -> int | None:
    """Return the heap of a plain training job: Spark's default, if that is enough."""
    needs_more = (used.memory_mb or 0) > memory.MIN_HEAP_MB
    return used.memory_mb if needs_more else given.memory_mb


def _with_engine(
    run: Run, result: Result, prepared: Path, spark: SparkSettings, progress: OnProgress | None
) -> Result:
    """Return the result with the search of Spark's settings added, and store it."""
    from efos.engine.run import tune_engine

    wanted, ledger = run.options.tune_engine, run.ledger
    assert wanted is not None

    def on_training(trainings: int) -> None:
        if progress:
            fits, spent = (result.fits + trainings, result.twin_fits), total(ledger.phases())
            best = result.validation_score, result.validation_scored_by
            progress(result.algorithm, Progress(*fits, *best, spent))

    with ledger.charging("finish"):
        found = tune_engine(prepared, run.out, result, wanted, spark, ledger.meter, on_training)
    phases = ledger.charged()
    found = found.model_copy(update={"phases": phases, "energy": total(phases)})
    found.save(run.out / RESULT_FILE)
    return found
