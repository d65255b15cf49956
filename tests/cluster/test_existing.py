"""`spark.master`: the user's own cluster, and a table that is read in place."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from cluster.standalone import standalone_cluster
from cluster.watching import processes_with, run, until

pytestmark = pytest.mark.cluster

SNAKEFILE = Path(__file__).parents[2] / "workflow" / "Snakefile"
RESULT = "results/tuning/rows/glm/efos/result.json"
FIT = "treeAggregate at RDDLossFunction"


def test_executors_need_no_efos_and_one_may_die_in_the_middle_of_a_fit(tmp_path):
    x = np.random.default_rng(0).normal(size=(4, 3000))
    table = pa.table({"a": x[0], "b": x[1], "c": x[2], "y": x[0] + x[1] + x[3] / 2 > 0})
    pq.write_table(table, tmp_path / "rows.parquet")
    trace = ["Time User Nice Sys Idle IO Run Ctxt/s IRQ/s Watts"]
    trace += [f"10:00:{n:02} 50.0 0.0 1.0 49.0 0.0 1 900 400 {10 + n}.00" for n in range(1, 21)]
    (tmp_path / "trace.txt").write_text("\n".join(trace) + "\n")
    events = tmp_path / "events"
    events.mkdir()

    def command(spark):
        config = {
            "datasets": ["rows"],
            "catalogue": {"rows": {"path": (tmp_path / "rows.parquet").as_uri(), "label": "y"}},
            "efos": {"iterations": 1},
            "energy": {"trace": "trace.txt"},
            "spark": spark,
        }
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
        snakemake = [sys.executable, "-m", "snakemake", RESULT, "-c1", "-s", SNAKEFILE]
        return [*snakemake, "--configfile", "mine.yaml", "-R", "tune_glm"]

    def happened():
        return "".join(file.read_text() for file in sorted(events.glob("app-*")))

    run(*command({}), cwd=tmp_path)
    locally = json.loads((tmp_path / RESULT).read_text())

    with standalone_cluster(tmp_path / "cluster", cores=1, memory_mb=600) as master:
        conf = {
            "spark.driver.host": "127.0.0.1",
            "spark.executor.memory": "600m",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.eventLog.enabled": True,
            "spark.eventLog.dir": events.as_uri(),
            "spark.eventLog.compress": False,
            "spark.eventLog.rolling.enabled": False,
        }
        with subprocess.Popen(command({"master": master, "conf": conf}), cwd=tmp_path) as workflow:
            until(lambda: FIT in happened() or workflow.poll() is not None, seconds=600)
            for process in processes_with("SPARK_CONF_DIR", tmp_path / "cluster"):
                if "--executor-id" in process.cmdline():
                    process.kill()
        assert workflow.returncode == 0
    assert FIT in happened().split("SparkListenerExecutorRemoved")[1]
    on_cluster = json.loads((tmp_path / RESULT).read_text())

    for key in ("params", "validation_score", "test_score", "trials", "fits"):
        assert on_cluster[key] == locally[key]
    assert on_cluster["test_score"] > 0.8
