"""`efos tune` in this process: what it compares, and what it leaves in its folder."""

from pathlib import Path

import pandas as pd
import pytest
import toys

from efos.core.result import Result
from efos.runs.folder import model_folder

SPACES = "bayes: {smoothing: 1}\nglm: {max_iter: 9}\nsvm: {max_iter: 2}\n"


def tune(efos, algorithms, *more, data="data.csv"):
    Path("space.yaml").write_text(SPACES)
    options = ["--label", "y", "--algorithm", algorithms, "--space", "space.yaml", "--out", "run"]
    return efos("tune", data, *options, *more)


def test_a_folder_holds_one_runs_outputs_and_all_of_the_users_files(efos):
    toys.write_table(Path("data.csv"), classes="abc", noise=0.1)
    assert tune(efos, "bayes").returncode == 0
    users = [Path("run", name) for name in ("draft-notes.txt", "draft-slides/a", "model/notes.md")]
    for file in users:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")

    done = tune(efos, "bayes,glm,svm")
    assert done.returncode == 0, done.stderr
    assert not Path("run/result.json").exists() and not Path("run/model/stages").exists()
    assert model_folder(Path("run")) == Path("run/glm/model")
    assert "tells two classes apart" in Result.load(Path("run/glm/result.json")).left_out["svm"]
    for shown in (done.stdout, Path("run/report.html").read_text()):
        assert "tells two classes apart" in shown

    assert tune(efos, "svm").returncode == 1
    assert Path("run/glm/result.json").exists()  # a failed run removes nothing
    assert tune(efos, "bayes").returncode == 0
    assert not Path("run/glm").exists() and model_folder(Path("run")) == Path("run/model")
    assert [file.read_text() for file in users] == ["mine"] * 3

    done = tune(efos, "bayes", data="run/trials.parquet")
    assert done.returncode == 1 and "would be lost" in done.stderr


def test_a_metric_names_the_task_where_the_label_leaves_it_open(efos):
    table = pd.DataFrame({"x": [n % 37 + n % 5 / 9 for n in range(900)]})
    table.assign(y=(1000 * table["x"].round()).astype(int)).to_csv("data.csv", index=False)
    assert "--task" in tune(efos, "glm").stderr
    done = tune(efos, "glm", "--metric", "rmse", "--pick", "500")
    result = Result.load(Path("run/result.json"))
    assert result.dataset.task == "regression" and result.test_score < 500 < result.baseline_score
    assert f"{result.baseline_score:,.0f}" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algorithm", "glm", "--out", "."], "holds files that efos did not write"),
        (["--algorithm", "glm", "--out", "new", "--current", "depth=3"], "current.depth: unknown"),
        (["--algorithm", "forest", "--out", "new"], "'random_forest'?"),
        (["--algorithm", "als", "--out", "new"], "--user-column"),
    ],
)
def test_bad_input_gets_one_line(efos, arguments, message):
    toys.write_table(Path("data.csv"))
    done = efos("tune", "data.csv", "--label", "y", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and message in done.stderr
    assert not Path("new").exists()


def test_a_new_price_rewrites_the_report_alone(efos):
    def finished_at(*more):
        done = tune(efos, "bayes", *more)
        assert done.returncode == 0, done.stderr
        return Result.load(Path("run/result.json")).finished_at

    table = pd.read_csv(toys.write_table(Path("data.csv")))
    table.to_csv("data.csv", index=False)
    first, page = finished_at(), Path("run/report.html").read_text()
    assert finished_at("--price-per-kwh", "0.3", "--pue", "1.4") == first
    assert "kWh" in Path("run/report.html").read_text() and "kWh" not in page

    again = finished_at("--price-per-kwh", "0.3", "--pue", "1.4")
    assert again > first  # the very same command trains again
    table.assign(y=table["y"].to_numpy()[::-1]).to_csv("data.csv", index=False)
    other_rows = finished_at("--price-per-kwh", "0.4")
    assert other_rows > again
    assert finished_at("--price-per-kwh", "0.5", "--pick", "best") > other_rows
