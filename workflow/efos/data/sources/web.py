"""Downloading one file, with time-outs, retries and a checksum."""

import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import pooch
import requests

from efos.data.sources.local import mismatch

TIMEOUT_SECONDS = (10.0, 60.0)  # to connect, and between bytes
WAITS_SECONDS: tuple[float, ...] = (1, 2, 4)
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# Zenodo answers 403 to a client that does not say who it is.
HEADERS = {"User-Agent": f"efos/{version('efos')}"}

T = TypeVar("T")


class Unavailable(Exception):
    """Why a download failed, and what to do: in our words, since a library's may hold tokens."""


class Damaged(Unavailable):
    """The bytes that arrived are not the ones promised."""


def status_of(error: Exception) -> int | None:
    response = getattr(error, "response", None)
    return None if response is None else response.status_code


def explain(error: Exception) -> Unavailable:
    if isinstance(error, Unavailable):
        return error
    if status := status_of(error):
        advice = "Try again later" if status in PASSING_STATUSES else "Check the address"
        advice = "Check that you have access" if status in (401, 403) else advice
        return Unavailable(f"the server answered HTTP {status}. {advice}")
    if isinstance(error, requests.exceptions.SSLError):
        return Unavailable("no trusted connection could be made. Check REQUESTS_CA_BUNDLE")
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return Unavailable("the transfer broke off. Try again later")
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return Unavailable("the server did not answer. Check the network, and HTTPS_PROXY")
    return Unavailable(f"the request failed ({type(error).__name__}). Check the address")


def retrying(attempt: Callable[[], T]) -> T:
    waits = list(WAITS_SECONDS)
    while True:
        try:
            return attempt()
        except (requests.RequestException, Damaged) as error:
            if not waits or status_of(error) not in (None, *PASSING_STATUSES):
                raise explain(error) from None
            print(f"The download failed; trying again in {waits[0]} s.", flush=True)
            time.sleep(waits.pop(0))


def file_name(address: str) -> str:
    """The last part of an address or a remote name, so that it cannot leave its folder."""
    return PurePosixPath(address).name.lstrip(".") or "download"


def download(url: str, file: Path, checksum: str | None) -> Path:
    downloader = pooch.HTTPDownloader(
        progressbar=True, chunk_size=1 << 18, timeout=TIMEOUT_SECONDS, headers=HEADERS
    )

    def attempt() -> None:
        downloader(url, str(file), None)
        with file.open("rb") as stream:
            if stream.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                raise Unavailable("it gave a web page. Use the address of the file itself")
        if problem := mismatch(file, checksum):
            raise Damaged(f"what arrived {problem}. Check whether the file has changed")

    retrying(attempt)
    return file


def download_url(url: str, folder: Path, checksum: str | None) -> Path:
    return download(url, folder / file_name(unquote(urlsplit(url).path)), checksum)
