"""What every script of the workflow does around its one call."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from efos.core.errors import EfosError, redact


def name_of(snakemake: Any) -> str:
    """Return the job's rule and wildcards, as messages name it."""
    return " ".join([snakemake.rule, *snakemake.wildcards])


def job(snakemake: Any) -> AbstractContextManager[None]:
    """Return `logged`, for a script's own job."""
    return logged(Path(snakemake.log[0]), name_of(snakemake))


@contextmanager
def logged(log: Path, name: str) -> Iterator[None]:
    """Send output to the rule's log, and show the cause of a failure on the terminal."""
    try:
        with (
            log.open("w", buffering=1, encoding="utf-8") as file,
            redirect_stdout(file),
            redirect_stderr(file),
        ):
            try:
                yield
            except Exception:
                file.write(redact(traceback.format_exc()))
                raise
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        cause = redact(str(error))
        if not isinstance(error, EfosError | OSError):
            cause = f"{type(error).__name__}: {cause[:600]} (see {log})"
        sys.exit(f"efos: {name}: {cause}")
