"""A Spark cluster on loopback such as a user might have: its Python lacks efos."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyspark
from cluster.watching import until

from efos.spark.java import require_java

SPARK_HOME = Path(pyspark.__file__).parent


@contextmanager
def standalone_cluster(folder, cores, memory_mb):
    """Yield the master's URL. Every process of the cluster has `folder` as SPARK_CONF_DIR."""
    (folder / "bin").mkdir(parents=True)
    python = folder / "bin" / "python3"
    # -S skips the .pth file by which this environment finds efos.
    python.write_text(
        f'#!/bin/sh\nexport PYTHONPATH="$PYTHONPATH":{shlex.quote(sysconfig.get_path("purelib"))}\n'
        f'exec {shlex.quote(sys.executable)} -S "$@"\n'
    )
    python.chmod(0o755)
    (folder / "spark-defaults.conf").write_text("spark.master.rest.enabled false\n")
    env = {
        "PATH": f"{python.parent}:{os.defpath}",
        "JAVA_HOME": str(require_java().home),
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_WORKER_DIR": str(folder / "work"),
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1",
    }
    tried = subprocess.run([python, "-c", "import efos"], env=env, cwd=folder, capture_output=True)
    assert b"No module named 'efos'" in tried.stderr

    with ExitStack() as stack:

        def start(role, ready, *arguments):
            log = folder / f"{role}.log"
            daemon = f"org.apache.spark.deploy.{role}.{role.title()}"
            command = [SPARK_HOME / "bin" / "spark-class", daemon, "-p", "0", "--webui-port", "0"]
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(
                [*command, *arguments], env=env, cwd=folder, stdout=output, stderr=output
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return until(lambda: re.search(ready, log.read_text()))[0]

        url = start("master", r"spark://[\d.:]+", "--host", "127.0.0.1")
        start("worker", "Successfully registered", "-c", str(cores), "-m", f"{memory_mb}m", url)
        yield url
