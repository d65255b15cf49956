"""The workflow under real Snakemake, from a copy of the checkout so that its source can change."""

import csv
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import toys
import yaml

from efos.core.result import Result

ROOT = Path(__file__).parents[2]
NAME = "a_b & 50% $(x)"
TINY = {
    "datasets": [NAME],
    "catalogue": {NAME: {"path": "my data.csv", "label": "y"}},
    "algorithms": ["bayes", "glm"],
    "methods": ["efos"],
    "efos": {"iterations": 2},
    "spaces": {"glm": {"max_iter": [2, 3]}},
    "energy": {"source": "estimate", "idle_seconds": 0.3, "load_seconds": 0.5},
}
TABLES = {"aggregate_tables": 1, "write_report": 1, "all": 1}


def snakemake(folder, *arguments, python=sys.executable, **changes):
    (folder / "tiny.yaml").write_text(yaml.safe_dump(TINY | changes))
    return subprocess.run(
        [python, "-m", "snakemake", "--cores", "8", "--configfile", "tiny.yaml", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder / "workflow")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def planned(folder, *arguments, **changes):
    done = snakemake(folder, "--dry-run", *arguments, **changes)
    assert done.returncode == 0, done.stdout
    counts = dict(re.findall(r"^(\w+) +(\d+)$", done.stdout, re.MULTILINE))
    return {rule: int(count) for rule, count in counts.items() if rule != "total"}


@contextmanager
def edited(folder, file):
    path = folder / "workflow/efos" / file
    before = path.read_text()
    path.write_text(before + "# changed\n")
    try:
        yield
    finally:
        path.write_text(before)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workflow") / "my éfos"
    for part in ("workflow", "rules", "config"):
        shutil.copytree(ROOT / part, folder / part)
    toys.write_table(folder / "my data.csv")
    done = snakemake(folder)
    assert done.returncode == 0, done.stdout
    return folder


def test_the_tables_hold_the_runs_and_name_their_data(ran):
    result = Result.load(ran / f"results/tuning/{NAME}/glm/efos/result.json")
    assert (result.trials, result.fits, result.energy.source) == (2, 3, "estimate")
    assert result.energy.cpu_seconds > result.phases.search.cpu_seconds > 0
    for table in ("table2", "table3"):
        with (ran / f"results/tables/{table}.csv").open() as file:
            assert any(NAME in row.values() for row in csv.DictReader(file))
        text = (ran / f"results/tables/{table}.md").read_text()
        assert "T = 2" in text and "estimated" in text and "not the paper's data" in text
    assert f"{result.test_score:.2%}" in (ran / "results/tables/table2.md").read_text()
    assert not list(ran.glob("results/**/journal.jsonl"))


def test_a_second_run_does_nothing(ran):
    assert "Nothing to be done" in snakemake(ran).stdout


def test_python_may_lie_in_a_folder_with_a_space(ran, tmp_path):
    (tmp_path / "my énv").symlink_to(sys.prefix)
    python = tmp_path / "my énv/bin" / Path(sys.executable).name
    prepared = f"spaced/data/{NAME}/prepared"
    done = snakemake(ran, "--", prepared, python=python, results="spaced")
    assert (ran / prepared / "dataset.json").exists(), done.stdout


def test_one_algorithms_space_source_or_rule_reruns_it_alone(ran):
    alone = {"tune_bayes": 1} | TABLES
    assert planned(ran, spaces=TINY["spaces"] | {"bayes": {"smoothing": [1, 9]}}) == alone
    assert planned(ran, "-R", "tune_bayes") == alone
    with edited(ran, "algorithms/bayes.py"):
        assert planned(ran) == alone


def test_a_new_method_or_data_set_runs_only_its_own_jobs(ran):
    tuning = {"tune_bayes": 1, "tune_glm": 1} | TABLES
    assert planned(ran, methods=["efos", "random"]) == tuning
    preparing = {"convert_dataset": 1, "prepare_dataset": 1}
    assert planned(ran, datasets=[NAME, "digits"]) == tuning | preparing


def test_shared_code_reruns_what_it_affects(ran):
    with edited(ran, "tuning/evaluator.py"):
        assert planned(ran) == {"tune_bayes": 1, "tune_glm": 1} | TABLES
    with edited(ran, "search/methods/frontier.py"):
        assert planned(ran) == {}


def test_an_algorithms_jobs_share_one_spark_and_get_the_answers_that_they_would_alone(ran):
    # Each JVM that starts leaves a file.
    conf = {"spark.driver.defaultJavaOptions": "-Xlog:gc:file=jvm-%p.log"}
    catalogue = TINY["catalogue"] | {"twice": TINY["catalogue"][NAME]}
    experiment = {"catalogue": catalogue, "datasets": ["twice", NAME], "results": "shared"}
    energy = TINY["energy"] | {"trace": "results/energy/trace.txt"}
    done = snakemake(ran, spark={"conf": conf}, energy=energy, **experiment)
    assert done.returncode == 0, done.stdout
    jvms = [int(log.stem.removeprefix("jvm-")) for log in ran.glob("jvm-*.log")]
    assert len(jvms) == len(TINY["algorithms"]) and not any(map(psutil.pid_exists, jvms))
    alone = Result.load(ran / f"results/tuning/{NAME}/glm/efos/result.json")
    same = {"params", "test_score", "fits"}
    for name in catalogue:
        result = Result.load(ran / f"shared/tuning/{name}/glm/efos/result.json")
        assert result.model_dump(include=same) == alone.model_dump(include=same)


def test_a_job_that_fails_in_a_worker_names_its_cause_and_stops_no_other(ran):
    done = snakemake(ran, algorithms=["als", "bayes"], methods=["frontier"], results="failing")
    assert done.returncode == 1 and "Traceback" not in done.stdout
    assert re.search(r"efos: tune_als .*It is for ratings", done.stdout)
    assert (ran / f"failing/tuning/{NAME}/bayes/frontier/result.json").exists()


def test_a_faulty_config_stops_with_one_line(ran):
    done = snakemake(ran, algorithms=["bays"])
    assert done.returncode == 1 and "Traceback" not in done.stdout
    assert done.stdout.splitlines()[-1].startswith("efos: config: algorithms: unknown algorithm")
