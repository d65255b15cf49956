"""Kill the workflow at seeded random moments, and check that it resumes to the same settings.

    python benchmarks/kills.py [KILLS]

Each kill takes the whole process group, Snakemake alone or a JVM alone, or is a Ctrl-C.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from efos.core.result import Result

COMMAND = [str(Path(sys.executable).with_name("efos")), "run", "--cores", "2", "--config"]
COMMAND += ["datasets=breast_cancer", "algorithms=glm", "energy={idle_seconds: 1, load_seconds: 1}"]


def start(folder: Path, *more: str) -> subprocess.Popen:
    with (folder / "terminal.txt").open("ab") as terminal:
        return subprocess.Popen(
            [*COMMAND, *more],
            cwd=folder,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


def results(folder: Path) -> list[Result]:
    return [Result.load(file) for file in sorted(folder.glob("results/tuning/**/result.json"))]


def essence(folder: Path) -> list[tuple]:
    return [(r.params, r.test_score, r.fits) for r in results(folder)]


def jvms(folder: Path) -> list[psutil.Process]:
    processes = psutil.process_iter(["name", "cwd"])
    return [p for p in processes if (p.info["name"], p.info["cwd"]) == ("java", str(folder))]


def main(kills: int) -> None:
    rng, done, rounds, resumed = random.Random(0), 0, 0, 0
    with tempfile.TemporaryDirectory(prefix="éfos kills ") as name:
        folder = Path(name)
        began = time.monotonic()
        assert start(folder).wait() == 0
        # Late enough to fall among the fits, however fast the machine is.
        latest_seconds, expected = 0.5 * (time.monotonic() - began), essence(folder)
        while done < kills:
            for part in ("tuning", "tables"):
                shutil.rmtree(folder / "results" / part)
            for _ in range(min(5, kills - done)):
                process = start(folder)
                try:
                    process.wait(rng.uniform(1, latest_seconds))
                    break
                except subprocess.TimeoutExpired:
                    how = rng.choice(["group", "snakemake", "jvm", "ctrl-c"])
                if how == "snakemake":
                    process.kill()
                elif how == "jvm" and (running := jvms(folder)):
                    running[0].kill()
                else:
                    os.killpg(process.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
                done += 1
                print(f"kill {done}: {how}, exit code {process.wait()}", flush=True)
            if start(folder).wait() or essence(folder) != expected:
                sys.exit(
                    (folder / "terminal.txt").read_text()[-6000:] + "\nThe run did not resume."
                )
            rounds += 1
            resumed += sum(result.resumed for result in results(folder))
            time.sleep(1)
            if left := jvms(folder):
                sys.exit(f"JVMs are left: {left}")
    print(f"{done} kills in {rounds} runs: the same settings each time; {resumed} jobs resumed")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
