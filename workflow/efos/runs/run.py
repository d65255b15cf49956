"""One algorithm's run, from a prepared data set to its folder."""

from collections.abc import Callable
from pathlib import Path

from efos.algorithms.shared.base import Algorithm
from efos.core.energy import Energy
from efos.core.errors import OutOfMemory
from efos.core.result import RESULT_FILE, Published, Result
from efos.paper.published import published_settings
from efos.runs.options import RunOptions
from efos.runs.session import LazySpark
from efos.runs.source import PreparedSource
from efos.search.objective import PowerReadings
from efos.tasks.metrics.counts import BALANCED_ACCURACY
from efos.tuning.environment import environment
from efos.tuning.evaluator import Progress
from efos.tuning.ledger import Ledger
from efos.tuning.problem import Problem
from efos.tuning.source import TEST
from efos.tuning.tune import Tuning

LOPSIDED_NOTE = (
    "One class has most of the rows, so the metric is balanced accuracy: the mean share of each "
    "class that is found. `--metric` names another."
)


class Run:
    """Call `search_on_twins`, then `finish`. `save_result` adds what is known only later."""

    def __init__(
        self,
        out: Path,
        options: RunOptions,
        algorithm: Algorithm,
        source: PreparedSource,
        session: LazySpark,
        ledger: Ledger,
        power: PowerReadings | None,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self.out, self.options, self.ledger = out, options, ledger
        self._source, self._session = source, session
        (metric, goal), about = options.aim(source.dataset), source.dataset.about
        problem = Problem(algorithm, metric, source, about, dict(options.current), goal=goal)
        self._tuning = Tuning(
            problem, options, ledger, given=options.given, power=power, progress=progress
        )
        self._before_spark = ledger.meter.read()
        self.additions: dict[str, object] = {}
        """Fields of the result that the tuning itself does not know."""

    def search_on_twins(self) -> float:
        """Run what needs no Spark, and return about how much work is left for MLlib."""
        self._tuning.search_on_twins()
        self._source.release_matrix()
        return self._tuning.planned_work() * self._tuning.problem.algorithm.compiler_gain

    def warm_up(self) -> None:
        """Charge to the start what a JVM spends on its first fit of this algorithm.

        Otherwise the first search in a shared Spark would bear that cost for all.
        """
        session = self._session
        with session.stopping_on_failure():
            self._source.load()
            if not session.is_warm:
                before = self.ledger.meter.read()
                self._tuning.mllib.warm_up()
                session.start_cost += self.ledger.meter.read() - before
                session.is_warm = True

    def finish(self, before_saving: Callable[[Path], None]) -> None:
        """Train, test and save. A setting that Spark dies of is ruled out, and Spark restarts."""
        while True:
            try:
                with self._session.stopping_on_failure():
                    return self._finish(before_saving)
            except OutOfMemory as error:
                self._tuning.ran_out_of_memory(error)

    def _finish(self, before_saving: Callable[[Path], None]) -> None:
        self._tuned = self._tuning.finish()
        from efos.runs.save import pipeline_of, save_run  # imports PySpark

        def ready() -> Result:
            self.ledger.phases()
            before_saving(self.out)
            return self.result()

        with self.ledger.charging("finish"):
            self.additions["published"] = self._published()
            self._environment = environment(self._source.spark)
            pipeline = pipeline_of(self._tuned.final, self._source)
            self._session.leave_cluster()
            save_run(self.out, pipeline, self._source, self._tuned, ready)
        self._source.release()

    def _published(self) -> Published | None:
        setting, mllib = published_settings(self.options.algorithm), self._tuning.mllib
        if not (self.options.published and setting and self._source.count(TEST)):
            return None
        trained = mllib.train(setting, None)
        return Published(params=setting, test_score=mllib.score(trained, TEST).value)

    def around_a_fit(self) -> Energy:
        """Return what a retraining spends beside its fit: starting, testing and saving."""
        own = self._before_spark + self._session.start_cost + self.ledger.charged().finish
        return self._session.cold_cost or own

    def result(self, others: Energy | None = None) -> Result:
        """Return the result. `others` is what the other algorithms of a comparison took."""
        phases = self.ledger.charged()
        result = self._tuned.result(
            phases,
            self._environment,
            "your current settings" if self.options.current else "MLlib's defaults",
            around_a_fit=self.around_a_fit(),
            others=others,
        )
        notes = result.notes
        if self.options.metric is None and result.metric == BALANCED_ACCURACY.name:
            notes = (LOPSIDED_NOTE, *notes)
        return result.model_copy(update={**self.additions, "notes": notes})

    def save_result(self, others: Energy) -> Result:
        """Return the result as it stands, and store it in place of the earlier one."""
        result = self.result(others)
        result.save(self.out / RESULT_FILE)
        return result
