"""Trains MLlib's models, through its public API, and scores what they predict."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from efos.algorithms.shared.twin import class_shares
from efos.core.errors import EfosError
from efos.core.result import ScoredBy
from efos.core.setting import Setting
from efos.data.dataset import LABEL, WEIGHT
from efos.energy.meter import Meter
from efos.spark.probes import classes_loaded
from efos.tasks.metrics.metric import Predictions, Score, Truth
from efos.tuning.journal import Answer, Fit
from efos.tuning.problem import Problem
from efos.tuning.source import Part, truth_of

WARM_UP_ROWS, WARM_UP_SIZES = 300, ("max_iter", "num_trees", "max_depth")
_NOT_THE_SETTING = re.compile(
    "OutOfMemory|ExecutorLost|FetchFailed|IOException|FileNotFound|No space left"
    "|was shut down|cancelled|Master removed"
)


@dataclass(frozen=True)
class Trained:
    """An MLlib model, and what turns its predictions into answers."""

    model: Any
    fit: Fit
    effort: float | None = None
    class_shares: np.ndarray | None = None
    """Of a model that predicts clusters: each one's share of each class."""
    fallback: float | None = None
    """The answer for a row that the model has none for."""


@dataclass(frozen=True)
class Predicted:
    truth: Truth
    predictions: Predictions
    unanswered: int
    """Rows that got the fallback."""
    share: float
    """Of the rows asked for. Under 1 if the driver could not take them all."""


class SettingFailed(Exception):
    """The fault is this setting's own, so another may work."""


class MllibTrainer:
    scored_by: ScoredBy = "mllib"

    def __init__(self, problem: Problem, meter: Meter) -> None:
        self._problem, self._meter = problem, meter
        self.limit_mb = problem.source.model_limit_mb
        self.latest: tuple[Setting, float] | None = None
        """The latest setting to be trained, and the heap that it was expected to need."""

    def needs_mb(self, setting: Setting, effort: float | None) -> float:
        return self._problem.algorithm.model_mb(setting, self._problem.source.shape, effort)

    def why_too_large(self, setting: Setting, effort: float | None) -> str | None:
        """Return why a setting cannot fit in the heap, or None if it should."""
        if (needed := self.needs_mb(setting, effort)) <= self.limit_mb:
            return None
        return (
            f"Out of memory: it needs an estimated {needed:,.0f} MB of heap beside the rows, "
            "which is more than there is."
        )

    def train(
        self, setting: Setting, fold: int | None, share: float = 1, effort: float | None = None
    ) -> Trained:
        """Return the model of a fold's training rows. `effort` is a twin's count, if known."""
        problem, algorithm, source = self._problem, self._problem.algorithm, self._problem.source
        if reason := self.why_too_large(setting, effort):
            raise SettingFailed(reason)
        part = source.training(fold, share)
        rows, shape = source.rows_to_fit(setting, fold, part), source.shape_of(setting, fold)
        self.latest = setting, self.needs_mb(setting, effort)
        classes, before = classes_loaded(source.spark), self._meter.read()
        try:
            model = algorithm.configure(setting, shape, source.columns).fit(rows)
        except Exception as error:
            raise _explained(error) from error
        cpu_seconds = self._meter.read().cpu_seconds - before.cpu_seconds
        effort = algorithm.iterations_run(model) or effort
        fit = Fit(
            scored_by="mllib",
            setting=setting,
            fold=fold,
            share=share,
            work=problem.work(setting, effort, source.count(part)),
            cpu_seconds=cpu_seconds,
            classes_loaded=classes_loaded(source.spark) - classes,
        )
        trained = Trained(model, fit, effort)
        if algorithm.predicts_clusters:
            rows = source.frame(setting, fold, part)
            return replace(trained, class_shares=self._class_shares(model, rows, setting))
        if algorithm.leaves_rows_unanswered:
            return replace(trained, fallback=algorithm.task.fallback(source.truth(part)))
        return trained

    def _class_shares(self, model: Any, rows: Any, setting: Setting) -> np.ndarray:
        from pyspark.sql import functions as sql

        algorithm, scored = self._problem.algorithm, model.transform(rows)
        weight = sql.sum(WEIGHT) if WEIGHT in scored.columns else sql.count("*")
        cells = scored.groupBy(model.getPredictionCol(), LABEL).agg(weight).collect()
        clusters, labels, weights = np.array(cells, float).T
        k = algorithm.value(setting, "k")
        return class_shares(clusters, labels, weights, k, algorithm.task.classes)

    def transformed(self, trained: Trained, part: Part) -> Any:
        """Return a part's rows with the model's columns added."""
        rows = self._problem.source.frame(trained.fit.setting, trained.fit.fold, part)
        return trained.model.transform(rows)

    def predict(self, trained: Trained, part: Part) -> Predicted:
        """Return what the MLlib model itself predicts for a part's rows."""
        problem, source, task = self._problem, self._problem.source, self._problem.algorithm.task
        confident = (problem.metric.ranks or problem.sweeps_threshold) and not problem.opaque
        share = source.transfer_share(source.count(part), 1 + confident * task.classes)
        fit, sample = trained.fit, Part(part.blocks, part.share * share)
        matrix, answers = source.predictions(
            trained.model, fit.setting, fit.fold, sample, confident=confident
        )
        confidences = matrix.x
        if trained.class_shares is not None:
            predictions = task.decide(trained.class_shares[answers.astype(np.intp)])
        elif confidences is None:
            predictions = Predictions(answers)
        else:
            dense = confidences if isinstance(confidences, np.ndarray) else confidences.toarray()
            unseen = max(0, task.classes - dense.shape[1])  # classes that training never met
            predictions = Predictions(answers, np.pad(dense, ((0, 0), (0, unseen))))
        settled = problem.settled(truth_of(matrix), predictions, trained.fallback)
        return Predicted(*settled, unanswered=int(np.isnan(answers).sum()), share=share)

    def score(self, trained: Trained, part: Part) -> Score:
        if opaque := self._problem.opaque:
            return Score(opaque.evaluate(self.transformed(trained, part)))
        predicted = self.predict(trained, part)
        return self._problem.score(predicted.truth, predicted.predictions)

    def fit(self, setting: Setting, fold: int, share: float, *, may_stop: bool) -> Fit:
        """Return one fit's answer. A failure that is the setting's own goes into the Fit."""
        try:
            trained = self.train(setting, fold, share)
            try:
                answer = self._answer(trained, Part((fold,), share))
            except Exception as error:
                raise _explained(error) from error
        except SettingFailed as failure:
            return Fit(scored_by="mllib", setting=setting, fold=fold, error=str(failure))
        return trained.fit.model_copy(update={"answers": (answer,)})

    def warm_up(self) -> None:
        """Run a brief fit on a few rows, and keep nothing of it."""
        algorithm, rows = self._problem.algorithm, self._problem.source.shape.rows
        setting: Setting = {name: 2 for name in WARM_UP_SIZES if name in algorithm.defaults}
        share = min(1, WARM_UP_ROWS / rows)
        with suppress(SettingFailed):
            self.predict(self.train(setting, 0, share), self._problem.source.training(0, share))
        self.latest = None

    def _answer(self, trained: Trained, part: Part) -> Answer:
        setting, effort = trained.fit.setting, trained.effort
        if self._problem.opaque:
            score = self.score(trained, part)
            return Answer(
                setting=setting, effort=effort, value=score.value, influences=score.influences
            )
        predicted = self.predict(trained, part)
        return self._problem.answer(setting, effort, predicted.truth, predicted.predictions)


def _explained(error: Exception) -> Exception:
    """Return the error to raise for one of Spark's: the setting's fault, or the cluster's."""
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    from efos.spark.session import cause_of, is_alive

    through_connect = type(error).__module__.endswith(".connect")
    if not isinstance(error, Py4JJavaError | PySparkException) or not (
        through_connect or is_alive()
    ):
        raise error
    cause = cause_of(error)
    if _NOT_THE_SETTING.search(cause):
        return EfosError(f"Spark failed: {cause[:600]} Mend that, and run again.")
    return SettingFailed(cause)
