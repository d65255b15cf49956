"""Child processes that run until their input ends, and so never outlive their parent."""

import signal
import subprocess
from contextlib import suppress
from typing import Any


def stop_child(
    process: "subprocess.Popen[Any]", seconds: float, otherwise: int = signal.SIGKILL
) -> None:
    """Close its input and wait for it. If it still runs after `seconds`, send it `otherwise`."""
    assert process.stdin is not None
    with suppress(BrokenPipeError):
        process.stdin.close()
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.send_signal(otherwise)
        process.wait()
