"""Waiting for, and looking at, the processes that a test started."""

import subprocess
import time
from contextlib import suppress

import psutil


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.3)
    return value


def processes_with(variable, value):
    """Found by their environment, which even an orphan keeps."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(variable) == str(value):
                found.append(process)
    return found
