"""One Spark session, from start to a stopped JVM."""

import logging
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import javaproperties
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from efos.core.children import stop_child
from efos.core.errors import EfosError, OutOfMemory
from efos.spark import jvm
from efos.spark.java import require_java
from efos.spark.launch_plan import LaunchPlan, launch_plan
from efos.spark.settings import SparkSettings, is_local

EXIT_SECONDS = 120
DYING_SECONDS = 5
KERNEL_COUNTERS = Path("/proc/vmstat")
_NO_MEMORY = re.compile(r"java\.lang\.OutOfMemoryError.*|insufficient memory for the Java Runtime")


@contextmanager
def spark_session(settings: SparkSettings, *, short: bool = False) -> Iterator[SparkSession]:
    """Yield a new Spark, and leave no JVM behind. `short` suits a job of a few small fits.

    If the JVM dies for want of memory, the block raises `OutOfMemory`.
    """
    with launch_plan(settings, short=short) as plan, _driver(plan) as spark:
        if short and require_java().major >= 17:  # older ones have no Vector API
            jvm.avoid_vector_api(spark._jvm)
        context = spark.sparkContext
        # With no checkpoints, each iteration of boosting or ALS sends the history of all before it.
        if is_local(context.master) and not context.getCheckpointDir():
            context.setCheckpointDir((plan.scratch / "checkpoints").as_uri())
        yield spark


@contextmanager
def _driver(plan: LaunchPlan) -> Iterator[SparkSession]:
    # Properties may hold secrets, so they go through a private file, never a command line.
    properties, log = plan.scratch / "driver.conf", plan.scratch / "driver.log"
    properties.touch(mode=0o600)
    properties.write_text(javaproperties.dumps(plan.properties), encoding="utf-8")
    submit = ["--properties-file", str(properties), *plan.submit_arguments, "pyspark-shell"]
    with ExitStack() as stack:
        stack.enter_context(patch.object(sys, "unraisablehook", _repeat_lost_interrupt))
        # Our rows travel as Arrow tables, so the version of pandas is of no concern.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        logging.getLogger("py4j").setLevel(logging.CRITICAL)
        logging.root.addFilter(_not_from_py4j)
        stack.callback(logging.root.removeFilter, _not_from_py4j)
        # PySpark reads this process's environment, both now and as the session starts.
        stack.enter_context(patch.dict(os.environ, plan.environment))
        for name in os.environ.keys() - plan.environment.keys():
            del os.environ[name]
        output = stack.enter_context(log.open("wb"))
        kills_before = _kernel_kills()
        try:
            with patch.dict(os.environ, PYSPARK_SUBMIT_ARGS=shlex.join(submit)):
                gateway = launch_gateway(popen_kwargs={"stdout": output, "stderr": output})
            stack.callback(_stop, gateway)
            properties.unlink()
            spark = _start(gateway=gateway)
        except (PySparkException, Py4JError) as error:
            raise EfosError(
                f"Spark did not start: {_last_words(log)}. Check the `spark` settings, "
                "spark-defaults.conf and the Java options."
            ) from error
        try:
            yield spark
        except Exception as error:
            alive = is_alive()
            if not alive and (sign := _sign_of_no_memory(gateway.proc, log, kills_before)):
                raise OutOfMemory(
                    f"Spark ran out of memory with a heap of "
                    f"{plan.properties['spark.driver.memory']}: {sign}. Run the same command to "
                    "resume."
                ) from error
            if not alive and not isinstance(error, EfosError):
                raise EfosError(
                    f"Spark died: {_last_words(log)}. Run the same command to resume."
                ) from error
            if isinstance(error, Py4JJavaError):
                raise EfosError(
                    f"Spark failed: {cause_of(error)[:600]} Mend that, and run the same command."
                ) from error
            raise


def _sign_of_no_memory(
    process: "subprocess.Popen[bytes]", log: Path, kills_before: int
) -> str | None:
    """Return what shows that Spark died for want of memory, and what would help; or None."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(DYING_SECONDS)
    if process.returncode == -signal.SIGKILL and _kernel_kills() > kills_before:
        return "the kernel killed it. Give the job more memory, or lower `--memory-mb`"
    if said := _NO_MEMORY.search(log.read_text(errors="replace")):
        return f"{said[0][:200]}. Raise `spark.memory_mb` (`--memory-mb`)"
    return None


def _kernel_kills() -> int:
    """Return how many processes Linux has killed for memory, those of containers included."""
    with suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", KERNEL_COUNTERS.read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def _not_from_py4j(record: logging.LogRecord) -> bool:
    """Return False for Py4J, which logs a traceback for each error that it then raises."""
    return Path(record.pathname).parent.name != "py4j"


def _repeat_lost_interrupt(lost: Any) -> None:
    """Python drops a Ctrl-C that lands in a finaliser, and every Java object has one."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)


def _last_words(log: Path) -> str:
    """Return the last error in the driver's log."""
    # The JVM gives its reason for not starting on a line of its own.
    text = log.read_text(errors="replace").replace("initialization of VM\n", "start of Java: ")
    causes = re.findall(r".*(?:Error|Exception|Unrecognized).*", text)
    causes = [
        line for line in causes if not re.match(r"Picked up|Error: (A fatal|Could not c)", line)
    ]
    return causes[-1].strip()[:400] if causes else "it logged no error, so it may have been killed"


def _start(**arguments: Any) -> SparkSession:
    """Return a session, without PySpark's SIGINT handler: it calls the JVM amid another call."""
    before = signal.getsignal(signal.SIGINT)
    try:
        return SparkSession(SparkContext(**arguments))
    finally:
        if signal.getsignal(signal.SIGINT) is not before:
            signal.signal(signal.SIGINT, before)


def restart(conf: SparkConf) -> SparkSession:
    """Return a new session in the same JVM, which stays warm and keeps its models."""
    if running := SparkSession._instantiatedSession:
        running.stop()
    if context := SparkContext._active_spark_context:  # its session failed to start
        context.stop()
    return _start(conf=conf)


def become_local() -> None:
    """Leave the cluster, so that a model can be saved to the driver's own disk."""
    restart(SparkConf().setMaster("local[1]").set("spark.dynamicAllocation.enabled", "false"))


def is_alive() -> bool:
    """Return whether this process has a Spark that still answers."""
    context = SparkContext._active_spark_context
    try:
        return context is not None and not context._jsc.sc().isStopped()
    except (Py4JError, OSError):
        return False


def cause_of(error: Exception) -> str:
    """Return the first line of an error that Spark raised, and that of its deepest cause."""
    cause = getattr(error, "java_exception", None)
    lines = [str(cause or error)]
    while cause and (cause := cause.getCause()):
        lines[1:] = [str(cause)]
    first, last = (line.strip().partition("\n")[0] for line in (lines[0], lines[-1]))
    return first if last in first else f"{first} {last}"


def _stop(gateway: Any) -> None:
    """Closing its input makes the JVM stop Spark, remove its scratch files and exit."""
    stop_child(gateway.proc, EXIT_SECONDS)
    gateway.close()
    gateway._gateway_client.is_connected = False
    # PySpark keeps these for the life of the process, and would call the dead JVM next time.
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    SparkSession._instantiatedSession = SparkSession._activeSession = None
