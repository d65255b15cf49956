"""What a session says of itself. Spark Connect hides its driver, so there it says little."""

from typing import Any

from efos.spark.java import find_java
from efos.spark.processes import is_connect


def classes_loaded(spark: Any) -> int:
    """Return how many classes the JVM has loaded: thousands in a first fit, then next to none."""
    if is_connect(spark):
        return 0
    from py4j.protocol import Py4JError

    try:
        management = spark._jvm.java.lang.management
        return management.ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount()
    except Py4JError:  # a managed platform may forbid calls into the JVM
        return 0


def java_version(spark: Any) -> str:
    """Return the driver's Java. Spark 3.5 does not tell, so there it is the one Spark finds."""
    if is_connect(spark):
        return "unknown"
    if ask := getattr(spark.sparkContext, "getSystemProperty", None):
        return ask("java.version")
    return java.version if (java := find_java()) else "unknown"


def master(spark: Any) -> str:
    """Return where the session's tasks run, such as `local[2]`."""
    return "Spark Connect" if is_connect(spark) else spark.sparkContext.master
