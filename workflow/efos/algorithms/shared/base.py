"""An MLlib estimator with no twin and no counted work. Each algorithm adds to that."""

import math
import pkgutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, ClassVar, Literal

from efos.algorithms.shared.twin import Family, Report, TwinRows
from efos.core.errors import Untunable
from efos.core.plugins import suggest
from efos.core.setting import THRESHOLD, Setting, Value, camel, snake
from efos.search.objective import Structure
from efos.search.space import Range, Space
from efos.tasks.shared.base import Task

PAPER_ITERATIONS = Range(low=10, high=100, step=1)
PAPER_TOLERANCES = Range(low=1e-10, high=1e-6, factor=10)
PAPER_THRESHOLDS = Range(low=0.1, high=0.5, step=0.0001)
ALL_THRESHOLDS = Range(low=0.001, high=0.999, step=0.001)

_SET_BY_US = ("seed", "thresholds", "layers", "initial_weights")
# These change how Spark works, and not what it learns.
_ONLY_FOR_SPARK = frozenset({
    "aggregation_depth", "block_size", "cache_node_ids", "checkpoint_interval",
    "final_storage_level", "intermediate_storage_level", "max_block_size_in_mb",
    "max_memory_in_mb", "num_item_blocks", "num_user_blocks",
})  # fmt: skip
# MLlib refuses values outside these, and a twin must not answer where MLlib would not.
_BOUNDS = {
    "elastic_net_param": (0, 1),
    "k": (2, math.inf),
    "max_bins": (2, math.inf),
    "max_depth": (1, 30),
    "max_iter": (1, math.inf),
    "min_instances_per_node": (1, math.inf),
    "num_trees": (1, math.inf),
    "rank": (1, math.inf),
    "step_size": (1e-12, 1),
    "subsampling_rate": (1e-12, 1),
}


@dataclass(frozen=True)
class Shape:
    """The size of the training rows."""

    rows: float
    width: int
    values_per_row: float
    partitions: int = 1

    def with_rows(self, rows: float) -> "Shape":
        return replace(self, rows=rows)


class Algorithm:
    """Work is counted in units that are about a warm CPU second on the benchmarks' machine."""

    estimators: ClassVar[Mapping[str, str]] = {}
    """For each task that it suits, the MLlib class, such as `classification.LinearSVC`."""
    binary_only: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True
    scaling: ClassVar[Literal["none", "standard", "minmax"]] = "standard"
    paper_space: ClassVar[Mapping[str, Any]] = {}
    practical_space: ClassVar[Mapping[str, Any]] = {}
    defaults: ClassVar[Setting] = {}
    """MLlib's default for each parameter that the twin follows, so that it needs no JVM."""
    twin_choices: ClassVar[Mapping[str, Collection[Value]]] = {}
    """For those of them where the twin follows some values only."""
    own: ClassVar[tuple[str, ...]] = ()
    """Those of them that `configure` translates, since MLlib spells them otherwise."""
    tolerance: ClassVar[float | None] = None
    """How far the twin may score from MLlib, beyond the noise. None if there is no twin."""
    relations: ClassVar[Structure] = Structure()
    compiler_gain: ClassVar[float] = 1.0
    """What Java's optimising compiler saves on its work, as a multiple of the usual."""
    counted: ClassVar[bool] = False
    """Whether `work` is implemented. If not, measured CPU time stands in for it."""
    predicts_clusters: ClassVar[bool] = False
    """Whether its predictions are clusters, which then take their training rows' classes."""
    leaves_rows_unanswered: ClassVar[bool] = False
    """Whether it predicts NaN for some rows, which then get the task's fallback."""
    twin_imports: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, space: Space, task: Task, seed: int = 0, given: Setting | None = None
    ) -> None:
        """`given` holds what a user has set on their own estimator."""
        self.space, self.task, self.seed, self.given = space, task, seed, given or {}
        self.reports_raw = False
        """Whether the twin's confidences must rank rows as MLlib's `rawPrediction` does."""

    @classmethod
    def named_space(cls, name: str, task: Task) -> dict[str, Any]:
        """Return the `paper` or the `practical` space for a task."""
        spec = cls.paper_space if name == "paper" else cls.practical_space
        return {n: values for n, values in spec.items() if task.classes or n != THRESHOLD}

    @classmethod
    def check_suits(cls, task: Task, *, weighted: bool) -> None:
        """Raise Untunable if MLlib's estimator cannot learn this task."""
        if task.name not in cls.estimators:
            raise Untunable(
                f"It is for {' and '.join(cls.estimators)}, and the task here is {task.name}. "
                "Choose another algorithm."
            )
        name = cls.estimators[task.name].rpartition(".")[2]
        if cls.binary_only and task.classes > 2:
            raise Untunable(
                f"MLlib's {name} tells two classes apart, and the label has {task.classes}. "
                "Choose another algorithm, or merge classes."
            )
        if weighted and not cls.takes_weights:
            raise Untunable(
                f"MLlib's {name} takes no weights. Choose another algorithm, or name no weights."
            )

    @classmethod
    def mllib_class(cls, task: str) -> Any:
        return pkgutil.resolve_name(f"pyspark.ml.{cls.estimators[task]}")

    @classmethod
    def check_value(cls, name: str, value: Value) -> None:
        """Raise ValueError for a name that cannot be tuned or a value of the wrong type."""
        if name == THRESHOLD and name in cls.own:
            if not (isinstance(value, int | float) and 0 < value < 1):
                raise ValueError(f"a threshold lies between 0 and 1, and {value!r} does not")
            return
        if name in cls.own or type(value) is type(cls.defaults.get(name)):
            return  # spares the Snakefile the import of PySpark
        from pyspark.ml.param import Param

        params = {
            snake(attribute): param
            for estimator in map(cls.mllib_class, cls.estimators)
            for attribute in dir(estimator)
            if isinstance(param := getattr(estimator, attribute), Param)
        }
        known = [n for n in params if n not in _SET_BY_US and not n.endswith("_col")]
        if name not in known:
            raise ValueError(f"unknown parameter; {suggest(name, [*known, *cls.own])}")
        try:
            params[name].typeConverter(value)
        except TypeError:
            raise ValueError(
                f"{value!r} has the wrong type; it is the {params[name].doc}"
            ) from None

    def value(self, setting: Setting, name: str) -> Any:
        """Return the value that a fit of `setting` would use, or None if only MLlib knows it."""
        return setting.get(name, self.given.get(name, self.defaults.get(name)))

    def values(self, name: str) -> Sequence[Any]:
        """Return all the values that the space allows."""
        return self.space.axes[name].values if name in self.space.axes else [self.value({}, name)]

    def untuned(self) -> Setting:
        """Return the values that the space's parameters have with no tuning."""
        values = {name: self.value({}, name) for name in self.space.axes}
        return {name: value for name, value in values.items() if value is not None}

    def structure(self) -> Structure:
        """Return how the parameters relate to fits, on this task and in this space."""
        if THRESHOLD not in self.own:
            return self.relations
        if self.task.classes == 2:
            return replace(self.relations, sweeps_threshold=True)
        return replace(self.relations, inert=self.relations.inert | {THRESHOLD})

    def drops_unanswered(self) -> bool:
        """Return whether the model leaves out the rows that it has no answer for."""
        return False

    # MLlib

    def configure(self, setting: Setting, shape: Shape, columns: Mapping[str, str]) -> Any:
        """Return the MLlib estimator for a setting. `columns` names its column Params."""
        estimator = self.mllib_class(self.task.name)()
        for name, value in {**columns, "seed": self.seed}.items():
            if estimator.hasParam(name):
                estimator.set(estimator.getParam(name), value)
        return self.apply(estimator, setting, shape)

    def apply(self, estimator: Any, setting: Setting, shape: Shape) -> Any:
        """Return `estimator`, changed to the setting and in nothing else."""
        for name, value in setting.items():
            if name in self.own:
                continue
            if not estimator.hasParam(camel(name)):
                raise Untunable(
                    f"{type(estimator).__name__} has no parameter {name}. Take it out of the space."
                )
            param = estimator.getParam(camel(name))
            estimator.set(param, param.typeConverter(value))
        if THRESHOLD in setting and THRESHOLD in self.own and self.task.classes == 2:
            threshold = self.value(setting, THRESHOLD)
            estimator.setThresholds([1 - threshold, threshold])
        return estimator

    def iterations_run(self, model: Any) -> int | None:
        """Return how many iterations a fit ran, for an estimator that may converge early."""
        return None

    def work(self, setting: Setting, shape: Shape, effort: float | None = None) -> float:
        """Return the counted work of a fit. Without its `effort`, that is an upper bound."""
        return 0.0

    def model_mb(self, setting: Setting, shape: Shape, effort: float | None = None) -> float:
        """Return an estimate of the heap that a fit needs beside its rows."""
        return 0.0

    # The twin

    def why_no_twin(self, others: Sequence[Setting] = ()) -> str | None:
        """Return why no twin can answer for all the space and the `others`, or None if one can."""
        if self.tolerance is None:
            return "this estimator has no twin"
        used = [
            (name, value) for setting in (self.given, *others) for name, value in setting.items()
        ]
        used += [(name, value) for name, axis in self.space.axes.items() for value in axis.values]
        for name, value in used:
            if name not in _ONLY_FOR_SPARK and not self._twin_follows(name, value):
                return f"no twin follows {name}={value}"
        return None

    def _twin_follows(self, name: str, value: Value) -> bool:
        if name in self.twin_choices:
            return value in self.twin_choices[name]
        if name in self.defaults and isinstance(value, int | float):
            low, high = _BOUNDS.get(name, (0, math.inf))
            return low <= value <= high
        return name in self.defaults

    def import_twin(self) -> None:
        """Load the twin's libraries, which nothing else should wait for."""
        for module in self.twin_imports:
            import_module(module)

    def twin(self, setting: Setting, family: Family, rows: TwinRows, report: Report) -> None:
        """Train the twin once, and `report` a submodel for each combination in `family`."""
        raise NotImplementedError
