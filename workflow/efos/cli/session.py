"""A tuning run on the terminal: what was read, live progress, and the results."""

import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import typer
from rich.console import Console
from rich.status import Status
from rich.text import Text

from efos.cli.shared import from_options
from efos.core.about import About
from efos.core.files import refuse_to_replace
from efos.core.result import RESULT_FILE, Result
from efos.data.dataset import DATASET_FILE, Dataset
from efos.data.options import ReadOptions
from efos.energy.settings import EnergySettings
from efos.report.page import write_page
from efos.report.terminal import print_results
from efos.runs.compare import tune_prepared
from efos.runs.files import local_paths, prepared_from
from efos.runs.folder import MARKER, PAGE_FILE, check_folder, outputs_in
from efos.runs.options import RunOptions
from efos.runs.receipt import Receipt, void_receipt
from efos.runs.refit import EarlierRun
from efos.search.objective import PowerReadings
from efos.spark.settings import SparkSettings
from efos.tasks.metrics.metric import Metric
from efos.tuning.evaluator import Progress

SECONDS_BETWEEN_LINES = 5  # of progress, in a log
REPRICED = (
    "Only the PUE, carbon intensity or price has changed, so the model stays and the report is "
    "written anew. To train again, repeat this command."
)


def tune_and_show(
    context: typer.Context,
    data: list[str],
    reading: ReadOptions,
    out: Path,
    runs: dict[Path, RunOptions],
    *,
    trace: Path | None = None,
    inputs: Sequence[Path] = (),
    earlier: EarlierRun | None = None,
) -> list[Result]:
    """Return the results, once they are saved and shown. `inputs` are further files to spare."""
    spark, energy = from_options(SparkSettings, context), from_options(EnergySettings, context)
    first, paths = next(iter(runs.values())), local_paths(data)
    check_folder(out)
    earlier_result = earlier.folder / RESULT_FILE if earlier else None
    inputs = [*paths, *inputs, *(path for path in (trace, earlier_result) if path)]
    refuse_to_replace(inputs, outputs_in(out))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the copy of the data goes
    notes = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    with (
        notes.status("Reading the data") as status,
        prepared_from(paths, reading, first, earlier.dataset if earlier else None) as prepared,
    ):
        dataset = Dataset.load(prepared / DATASET_FILE)
        line = _ProgressLine(status, notes, first.aim(dataset)[0])
        _print_about(dataset.about, notes)
        out.mkdir(parents=True, exist_ok=True)
        (out / MARKER).touch()
        power = None
        if first.method == "efos":
            status.update("Capturing a power trace")
            trace = trace or _captured(out, energy)
            power = PowerReadings.of_trace(trace)
        tuned = earlier.tuned if earlier else None
        receipt = Receipt.of(dataset, runs, spark, energy, power, tuned)
        if results := receipt.results_to_reprice(out):
            notes.print(REPRICED)
        else:
            void_receipt(out)
            status.update("Tuning" if first.given is None else "Training")
            results = tune_prepared(
                prepared,
                runs,
                spark,
                energy,
                root=out,
                power=power,
                progress=line.show,
                tuned=tuned,
            )
        receipt.keep(out, results)
    write_page(list(results), out / PAGE_FILE, trace, facility=energy)
    print_results(list(results.values()), Console(), out, facility=energy)
    return list(results.values())


def _print_about(about: About, notes: Console) -> None:
    task = f"{len(about.classes)} classes" if about.classes else about.task
    notes.print(f"{about.rows:,} rows, {about.features:,} features, {task}")
    for column, reason in about.dropped.items():
        notes.print(f"Left out {column!r}: {reason}")
    for note in about.notes:
        notes.print(note)


class _ProgressLine:
    """One line that a terminal keeps up to date, and that a log gets now and then."""

    def __init__(self, status: Status, notes: Console, metric: Metric) -> None:
        self._status, self._notes, self._metric = status, notes, metric
        self._printed_at = -float("inf")

    def show(self, algorithm: str, progress: Progress) -> None:
        line = f"{algorithm}: {progress.describe(self._metric)}"
        if self._notes.is_terminal:
            self._status.update(Text(line))
        elif progress.doing or time.monotonic() > self._printed_at + SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            self._notes.print(line)


def _captured(out: Path, energy: EnergySettings) -> Path:
    """Return a trace. An earlier one is kept: a resumed walk must draw from the same readings."""
    trace = out / "trace.txt"
    if not trace.exists():
        from efos.energy.capture import capture_trace

        capture_trace(energy, trace)
    return trace
