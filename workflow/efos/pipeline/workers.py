"""A worker for each algorithm runs its brief tuning jobs in turn, so they share Python and Spark.

Algorithms never share one: a warm JVM is cheaper, so Table III would favour the later ones.
Snakemake's process keeps the pool. A job sends it a request and waits for the answer, so Snakemake
still decides what runs, and when. The Snakefile and each job import this, so it stays light.
"""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from efos.core.children import stop_child

ADDRESS_VARIABLE = "EFOS_WORKERS"
IDLE_SECONDS = 10  # Snakemake does not count an idle worker's memory, so it must not linger
STOP_SECONDS = 20
DIED = "The process that ran the job died, or Snakemake did. Run the same command to resume."


class Worker:
    """A process that answers each line of JSON with one: an error's message, or null."""

    def __init__(self, algorithm: str, python: str, environment: dict[str, str]) -> None:
        self.started_for = algorithm, python, environment
        self._process = subprocess.Popen(
            [python, "-P", "-m", "efos.pipeline.tuning_job"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )

    def ask(self, request: object, job: socket.socket) -> bytes:
        """Return the answer; nothing if the worker died, or the job went without waiting for it."""
        assert self._process.stdin is not None and self._process.stdout is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(_line(request))
            self._process.stdin.flush()
            ready, _, _ = select.select([job.fileno(), self._process.stdout.fileno()], [], [])
            if job.fileno() not in ready:
                return self._process.stdout.readline()
        self._process.send_signal(signal.SIGTERM)
        return b""

    def stop(self) -> None:
        """Close its input, upon which it stops Spark and exits."""
        stop_child(self._process, STOP_SECONDS)


class Pool:
    """Listens in a private folder."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="efos-")
        self.address = str(Path(self._folder.name) / "workers")
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen()
        self._lock = threading.Lock()
        self._idle: dict[Worker, threading.Timer] = {}
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):  # the pool was closed
            while True:
                job, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[job]).start()

    def _serve(self, job: socket.socket) -> None:
        with job, job.makefile("rb") as lines, suppress(ConnectionError, json.JSONDecodeError):
            python, environment, request = json.loads(lines.readline())
            worker = self._take(request["options"]["algorithm"], python, environment)
            answer = worker.ask(request, job)
            if answer == _line(None):
                self._rest(worker)
            else:  # whatever went wrong must not reach the next job
                worker.stop()
            job.sendall(answer)

    def _take(self, algorithm: str, python: str, environment: dict[str, str]) -> Worker:
        with self._lock:
            for worker in self._idle:
                if worker.started_for == (algorithm, python, environment):
                    self._idle.pop(worker).cancel()
                    return worker
        return Worker(algorithm, python, environment)

    def _rest(self, worker: Worker) -> None:
        timer = threading.Timer(IDLE_SECONDS, self._stop_if_idle, [worker])
        timer.daemon = True
        with self._lock:
            self._idle[worker] = timer
        timer.start()

    def _stop_if_idle(self, worker: Worker) -> None:
        with self._lock:
            if self._idle.pop(worker, None):
                worker.stop()

    def close(self) -> None:
        """Stop the idle workers, and take no more jobs."""
        self._listener.close()
        with self._lock:
            while self._idle:
                self._idle.popitem()[0].stop()
        self._folder.cleanup()


def turn_of(algorithm: str) -> str:
    """Return the name of the Snakemake resource that a job holds while it uses the worker."""
    return f"{algorithm}_worker"


def start_pool() -> None:
    """Offer workers to the jobs that this process starts."""
    with suppress(OSError):  # $TMPDIR is too long for a socket, so each job works by itself
        pool = Pool()
        atexit.register(pool.close)
        os.environ[ADDRESS_VARIABLE] = pool.address


def run_tuning_job(request: dict[str, Any], *, has_turn: bool) -> str | None:
    """Return the job's error, or None. With no turn or no pool, it runs in this process."""
    address = os.environ.get(ADDRESS_VARIABLE)
    with socket.socket(socket.AF_UNIX) as pool:
        if not (has_turn and address and pool.connect_ex(address) == 0):
            from efos.pipeline.tuning_job import tune

            return tune(request)
        pool.sendall(_line([sys.executable, dict(os.environ), request]))
        with suppress(ConnectionError), pool.makefile("rb") as lines:
            if answer := lines.readline():
                return json.loads(answer)
    return f"efos: {request['name']}: {DIED}"


def _line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"
