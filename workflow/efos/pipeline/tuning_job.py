"""A tuning job of the workflow. Run as a program, this is a worker of the pool."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from efos.energy.settings import EnergySettings
from efos.pipeline.job import logged
from efos.pipeline.resources import within_job
from efos.runs.compare import tune_in_job
from efos.runs.options import RunOptions
from efos.runs.session import SharedSpark
from efos.spark.settings import SparkSettings


def tune(request: dict[str, Any], shared: SharedSpark | None = None) -> str | None:
    """Return the job's error, or None. `scripts/tune_algorithm.py` writes the request."""
    try:
        with logged(Path(request["log"]), request["name"]):
            prepared, options = Path(request["prepared"]), RunOptions(**request["options"])
            spark = SparkSettings(**request["spark"])
            tune_in_job(
                prepared,
                options,
                Path(request["result"]).parent,
                within_job(spark, prepared, options, request["threads"], request["mem_mb"]),
                EnergySettings(**request["energy"]),
                Path(request["trace"]) if request["trace"] else None,
                shared,
            )
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            raise
        return stop.code
    return None


def serve() -> None:
    """Answer each request on standard input, until that ends."""
    # Only answers may go down the pipe, whatever a library or a child process prints.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that scratch files go
    shared = SharedSpark()
    try:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            for line in sys.stdin.buffer:
                answers.write(json.dumps(tune(json.loads(line), shared)).encode() + b"\n")
    finally:
        shared.stop()


if __name__ == "__main__":
    serve()
