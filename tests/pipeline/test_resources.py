from pathlib import Path
from types import SimpleNamespace

import pytest

from efos.core.about import About
from efos.data.dataset import Dataset, NumberColumn, Split, partitions_for
from efos.pipeline import resources
from efos.runs.options import RunOptions
from efos.spark.settings import SparkSettings

JOB = SimpleNamespace(run="efos")
LOCAL = SimpleNamespace(non_local_exec=False, remote_exec=False)
SUBMITTING = SimpleNamespace(non_local_exec=True, remote_exec=False)


def options_of(run):
    return RunOptions(algorithm="glm", method="efos", space="paper")


@pytest.fixture
def prepared(tmp_path):
    def prepared(rows, features):
        column = NumberColumn(name="x", mean=0, std=1, low=0, high=1)
        folder = tmp_path / f"{rows}x{features}"
        Dataset(
            about=About(name="t", rows=rows, features=features, label="y", classes=("0", "1")),
            label_type="bigint",
            columns=(column,) * features,
            split=Split(test=(), blocks=((rows,),)),
            partitions=partitions_for(rows, features),
        ).save(folder / "dataset.json")
        return SimpleNamespace(prepared=str(folder))

    return prepared


def test_threads_follow_the_partitions_and_locally_the_cpus(prepared, monkeypatch):
    monkeypatch.setattr(resources, "cpus", lambda: 2)

    def threads(workflow, data, **spark):
        return resources.tuning_threads(SparkSettings(**spark), workflow)(None, data)

    large = prepared(200_000, 200)
    assert threads(LOCAL, prepared(500, 30)) == 1
    assert threads(LOCAL, large) == threads(LOCAL, large, cores=8) == 2
    assert threads(SUBMITTING, large) == 5
    assert threads(SUBMITTING, large, nodes=2) == 3
    assert threads(SUBMITTING, large, master="spark://127.0.0.1:1") == 1
    assert threads(LOCAL, SimpleNamespace(prepared="not there yet")) == 1


def test_two_default_jobs_fit_a_laptop_and_more_data_gets_more(prepared):
    asks = resources.tuning_resources(SparkSettings(), 10, options_of)
    small, large = prepared(49_097, 9), prepared(200_000, 200)
    assert 2 * asks["mem_mb"](JOB, small, 1) < 5000
    assert asks["mem_mb"](JOB, small, 1) < asks["mem_mb"](JOB, large, 1) < 5000
    assert asks["runtime"](JOB, small, 1, 1) < asks["runtime"](JOB, large, 1, 1)


def test_only_brief_jobs_wait_for_a_worker(prepared):
    assert resources.worker_turns(20)(JOB, prepared(49_097, 9)) == 1
    assert resources.worker_turns(100)(JOB, prepared(175_000, 30)) == 0


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_retry_gets_more_time_and_heap(nodes, prepared):
    spark, data = SparkSettings(memory_mb=1500, nodes=nodes), prepared(500, 30)
    asks = resources.tuning_resources(spark, 10, options_of)
    given = [asks["mem_mb"](JOB, data, attempt) for attempt in (1, 2)]
    heaps = [
        resources.within_job(spark, Path(data.prepared), options_of(""), 1, mem_mb).memory_mb
        for mem_mb in given
    ]
    assert heaps == pytest.approx([1500, 3000], abs=1)
    assert asks["runtime"](None, data, 2, 1) == 2 * asks["runtime"](None, data, 1, 1)
