"""One file of a Zenodo record."""

import os
from pathlib import Path
from urllib.parse import quote

import requests

from efos.data.sources import web
from efos.data.sources.local import choose


def download_record(record: int, wanted: str | None, folder: Path) -> Path:
    site = os.environ.get("EFOS_ZENODO_URL", "https://zenodo.org").rstrip("/")

    def describe() -> dict:
        url = f"{site}/api/records/{record}"
        response = requests.get(url, headers=web.HEADERS, timeout=web.TIMEOUT_SECONDS)
        response.raise_for_status()
        return response.json()

    about = web.retrying(describe)
    # Zenodo has listed files in two forms: `key` with "md5:...", and `filename` with a bare md5.
    checksums = {
        file.get("key") or file["filename"]: "md5:" + file["checksum"].removeprefix("md5:")
        for file in about.get("files") or ()
    }
    if not checksums:
        raise web.Unavailable("the record shows no files. Ask its owner for access")
    name = choose(list(checksums), wanted, f"Zenodo record {record}")
    # The number that stands for all of a record's versions leads to the latest one's.
    url = f"{site}/records/{about.get('id', record)}/files/{quote(name)}?download=1"
    return web.download(url, folder / web.file_name(name), checksums[name])
