"""Hashes of the package's source, so that a result never outlives the code that made it."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

_TUNING = (
    "tuning",
    "spark",
    "energy",
    "data/dataset.py",
    "data/encoding.py",
    "data/features.py",
    "data/rows.py",
    "algorithms/_*.py",
    "search/*.py",
    "search/methods/_*.py",
    "report/published*",
    "resources.py",
    "result.py",
    "record.py",
)


@cache
def code(*patterns: str) -> str:
    """One hash of the files and folders that match, relative to the package."""
    matches = [path for pattern in patterns for path in PACKAGE.glob(pattern)]
    files = {file for path in matches for file in (path, *path.rglob("*")) if file.is_file()}
    digest = hashlib.sha256()
    for file in sorted(files):
        if "__pycache__" not in file.parts:
            digest.update(file.relative_to(PACKAGE).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def tuning_code(algorithm: str, method: str) -> str:
    """Shared tuning code, and this algorithm's and this method's own files."""
    return code(*_TUNING, f"algorithms/{algorithm}.py", f"search/methods/{method}.py")
