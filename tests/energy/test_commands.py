import json
import subprocess
import sys

import pytest
from energy.fake_sensor import spin_code


def efos(*words):
    command = [sys.executable, "-c", "from efos.cli import main; main()", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def test_measure_passes_on_output_and_exit_code(tmp_path):
    code = spin_code(0.2) + "\nprint('hello'); raise SystemExit(7)"
    out = tmp_path / "energy.json"
    run = efos(
        "measure", "--json", "--source=estimate", "--out", out, "--", sys.executable, "-c", code
    )
    energy = json.loads(run.stdout)
    assert (run.returncode, run.stderr) == (7, "hello\n")
    assert energy["cpu_seconds"] == pytest.approx(0.2, abs=0.08)
    assert (energy["source"], energy["measured"]) == ("estimate", False)
    assert json.loads(out.read_text()) == energy


def test_measure_reports_on_a_killed_command():
    run = efos("measure", "--source=estimate", "--pue=1.2", "sh", "-c", "kill -TERM $$")
    assert (run.returncode, run.stdout) == (143, "")
    assert all(word in run.stderr for word in ("J above idle, estimated", " W\n", "CPU", "kWh"))


def test_measure_names_a_missing_command():
    run = efos("measure", "--source=estimate", "--", "no such command")
    assert run.returncode == 127
    assert run.stderr == "efos: cannot run no such command: No such file or directory.\n"


def test_trace(tmp_path):
    log = tmp_path / "wall.csv"
    log.write_text("time,watts\n0,10\n2,30\n")
    figures = json.loads(efos("trace", log, "--json").stdout)
    assert [figures[key] for key in ("samples", "seconds", "mean_watts", "joules")] == [
        2,
        4,
        20,
        80,
    ]
    assert "wall meter (measured)" in efos("trace", log).stdout
    refused = efos("trace", tmp_path)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
