"""What a folder's finished runs came from, so that a new price rewrites only their report."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from efos.core.errors import EfosError
from efos.core.files import write_text
from efos.core.record import Record
from efos.core.result import MODEL_FOLDER, RESULT_FILE, TRIALS_FILE, Result, TunedScore
from efos.data.dataset import DATASET_FILE, Dataset
from efos.energy.settings import EnergySettings
from efos.runs.compare import fingerprint_of
from efos.runs.folder import MARKER
from efos.runs.options import RunOptions
from efos.search.objective import PowerReadings
from efos.spark.settings import SparkSettings

_RUN_FILES = (RESULT_FILE, TRIALS_FILE, f"{MODEL_FOLDER}/{DATASET_FILE}")


class Receipt(Record):
    """Kept in the folder's marker file."""

    inputs: str
    """A hash of all that decides the results. The data set's checksum stands for its rows."""
    rates: tuple[float | None, ...]
    """The PUE, the carbon intensity and the price."""
    folders: tuple[str, ...] = ()
    """Those of the finished runs, from the marker's."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        runs: Mapping[Path, RunOptions],
        spark: SparkSettings,
        energy: EnergySettings,
        power: PowerReadings | None,
        tuned: TunedScore | None,
    ) -> Self:
        """Return the receipt of runs that are about to begin."""
        facts = [fingerprint_of(dataset, run, spark, energy, power) for run in runs.values()]
        facts += [spark.model_dump_json(), tuned.model_dump_json() if tuned else ""]
        return cls(
            inputs=hashlib.sha256(json.dumps(facts).encode()).hexdigest(),
            rates=(energy.pue, energy.co2e_grams_per_kwh, energy.price_per_kwh),
        )

    def results_to_reprice(self, out: Path) -> dict[Path, Result]:
        """Return the results in `out`, if they are whole and only the rates differ; else none."""
        with suppress(OSError, ValidationError, EfosError):
            earlier = self.model_validate_json((out / MARKER).read_bytes())
            folders = [out / name for name in earlier.folders]
            is_whole = all((folder / name).is_file() for folder in folders for name in _RUN_FILES)
            if is_whole and earlier.inputs == self.inputs and earlier.rates != self.rates:
                return {folder: Result.load(folder / RESULT_FILE) for folder in folders}
        return {}

    def keep(self, out: Path, results: Mapping[Path, Result]) -> None:
        """Store it, for the runs that have finished in `out`."""
        folders = tuple(str(folder.relative_to(out)) for folder in results)
        write_text(out / MARKER, self.model_copy(update={"folders": folders}).model_dump_json())


def void_receipt(out: Path) -> None:
    """Call this before any result in `out` is replaced."""
    write_text(out / MARKER, "")
