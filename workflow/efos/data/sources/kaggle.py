"""One file of a Kaggle data set or competition, through kagglehub."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import kagglehub
import requests
from kagglehub.config import get_kaggle_credentials
from kagglehub.exceptions import DataCorruptionError, UnauthenticatedError

from efos.data.sources import web
from efos.data.sources.local import choose_in
from efos.data.sources.settings import DatasetSettings

LOG_IN = (
    "Create a token at https://www.kaggle.com/settings, and put it in ~/.kaggle/access_token or "
    "KAGGLE_API_TOKEN"
)


@contextmanager
def _with_timeouts() -> Iterator[None]:
    """kagglehub sets no time-out and takes none, so a stalled server would hang it for ever."""
    send = requests.Session.send

    def timed(session: requests.Session, request: Any, **options: Any) -> requests.Response:
        options["timeout"] = options.get("timeout") or web.TIMEOUT_SECONDS
        return send(session, request, **options)

    requests.Session.send = timed  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        requests.Session.send = send  # type: ignore[method-assign]


def download_kaggle(entry: DatasetSettings, folder: Path) -> Path:
    handle = entry.kaggle_competition or entry.kaggle_dataset
    get = kagglehub.competition_download if entry.kaggle_competition else kagglehub.dataset_download
    advice = LOG_IN
    if entry.kaggle_competition:
        advice += f", and accept the rules at https://www.kaggle.com/competitions/{handle}/rules"

    def fetch(file: str | None) -> Path:
        return Path(get(str(handle), path=file, output_dir=tempfile.mkdtemp(dir=folder)))

    def alone_or_in_bundle() -> Path:
        try:
            if entry.file:
                return fetch(entry.file)
        except requests.HTTPError as error:
            if web.status_of(error) != 404:  # 404: it may lie in a folder whose name we lack
                raise
        return choose_in(fetch(None), entry.file, entry.source)

    def attempt() -> Path:
        try:
            return alone_or_in_bundle()
        except DataCorruptionError:
            raise web.Damaged("what arrived fails Kaggle's checksum. Try again later") from None
        except UnauthenticatedError:
            raise web.Unavailable(f"Kaggle wants a login. {advice}") from None
        except requests.HTTPError as error:
            if web.status_of(error) in (401, 403):
                raise web.Unavailable(f"Kaggle refused access. Check the name. {advice}") from None
            raise

    try:
        get_kaggle_credentials()
    except ValueError:
        raise web.Unavailable(f"your kaggle.json is not valid. Remove it. {LOG_IN}") from None
    # Outside production kagglehub prints each request's headers, the token among them.
    with _with_timeouts(), redirect_stdout(io.StringIO()):
        return web.retrying(attempt)
