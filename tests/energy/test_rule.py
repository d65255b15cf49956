import json
import subprocess
import sys
from pathlib import Path

from efos.energy.trace import read_trace

RULES = Path(__file__).parents[2] / "rules" / "energy.smk"
SNAKEFILE = f"""
from types import SimpleNamespace
from efos.energy.settings import EnergySettings

CONFIG = SimpleNamespace(energy=EnergySettings(**config["energy"]))
RESULTS = "results"
BEFORE_TUNING = 1
code = lambda *_: ""

rule all:
    input: "results/energy/trace.txt", "other"

rule other:
    output: "other"
    shell: "ls results/energy > other"

CONDA_ENV = "../workflow/envs/java.yaml"
include: {str(RULES)!r}
"""


def snakemake(folder, energy, *targets):
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "config.json").write_text(json.dumps({"energy": energy}))
    command = [sys.executable, "-m", "snakemake", *targets, "-c8", "--configfile", "config.json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_capture_runs_alone_and_gives_way_to_the_users_own_trace(tmp_path):
    trace = tmp_path / "results" / "energy" / "trace.txt"
    run = snakemake(tmp_path, {"source": "estimate", "idle_seconds": 0.3, "load_seconds": 0.5})
    assert "W under load, estimated" in run.stdout, run.stderr
    assert (tmp_path / "other").read_text() == "trace.txt\n"
    assert read_trace(trace).loaded_watts > read_trace(trace).idle_watts

    (tmp_path / "my meter é.csv").write_text("time,watts\n0,50\n1,70\n")
    snakemake(tmp_path, {"trace": "my meter é.csv"}).check_returncode()
    assert (read_trace(trace).source, read_trace(trace).watts) == ("wall meter", (50, 70))
