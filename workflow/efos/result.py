"""What a tuning run stores: `result.json`, `trials.parquet` and `model/`."""

from typing import Literal

from pydantic import Field

from efos.data.dataset import About
from efos.energy.energy import Energy
from efos.record import Record
from efos.search.space import Setting
from efos.tuning.engine.records import Engine

RESULT_FILE = "result.json"
TRIALS_FILE = "trials.parquet"
MODEL_FOLDER = "model"


class Trial(Record):
    """A row of `trials.parquet`. There, `params` is JSON text and each also has `param_<name>`."""

    trial: int
    """Counted from 1. For `efos`, the iteration."""
    params: Setting
    fold: int
    row_share: float
    score: float | None
    """On the fold's validation rows; missing if the fit failed."""
    fitted: bool
    """False if an earlier fit answered."""
    work: float
    elapsed_seconds: float
    """The `elapsed_` figures run from the start of the search to the end of this trial."""
    elapsed_cpu_seconds: float
    elapsed_joules: float
    error: str | None = None


class Point(Record):
    """A setting, its validation score, and what one training on all non-test rows costs."""

    params: Setting
    score: float
    work: float
    joules: float
    """Counted work, turned into joules by this run's fits."""


class Walk(Record):
    """Algorithm 1's course."""

    iterations: int
    """The paper's T."""
    h1: Setting
    h2: Setting
    h3: Setting
    h1_score: float | None
    """On the first fold's validation rows."""
    last_score: float | None
    """The paper's "last accuracy"."""
    moves: int
    """Accepted in the accuracy phase."""
    energy_moves: int
    threshold_watts: float
    """The paper's e_t."""
    trace_source: str


class Published(Record):
    """The paper's Table II settings, trained and tested on our split."""

    params: Setting
    test_score: float


class Payoff(Record):
    """The chosen setting against the reference."""

    score_change: float
    joules_saved: float
    """By each retraining. Negative if the chosen setting costs more."""
    retrainings_to_repay: int | None
    verdict: str


class Phases(Record):
    start: Energy
    """Python, Spark's start and the first load."""
    search: Energy
    """The search and the final fit: the paper's T_E."""
    finish: Energy
    """Testing, comparisons, saving, and the search of Spark's settings."""


class Environment(Record):
    versions: dict[str, str]
    cpu: str
    cores: int
    memory_gb: float
    master: str


class Result(Record):
    format_version: Literal[1] = 1
    dataset: About
    algorithm: str
    method: str
    metric: str
    seed: int
    params: Setting
    no_effect: tuple[str, ...] = ()
    """Parameters that change nothing on this data with this solver."""
    validation_score: float | None
    standard_error: float
    test_score: float | None
    """Missing only if no rows were kept for a test."""
    baseline_score: float
    """Of always answering the commonest class."""
    recall: dict[str, float | None]
    trials: int
    settings_scored: int
    fits: int
    reuse: bool
    energy: Energy
    """The whole run: the sum of `phases`."""
    phases: Phases
    training: Point | None
    """The chosen setting."""
    front: tuple[Point, ...] = ()
    """Cheapest first."""
    reference: Point | None = None
    reference_name: str = "MLlib's defaults"
    payoff: Payoff | None = None
    walk: Walk | None = None
    published: Published | None = None
    engine: Engine | None = None
    model: str
    """How the saved model came about, in a sentence."""
    cut_from: Setting | None = None
    stopped: str
    decided_by_measurement: bool = False
    resumed: bool = False
    warnings: tuple[str, ...] = ()
    environment: Environment
    options: dict[str, object] = Field(default_factory=dict)
    """The options of the run, as `efos refit` needs them."""
