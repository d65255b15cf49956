"""One Spark session, from start to a stopped JVM."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from efos.spark.settings import SparkSettings


@contextmanager
def spark_session(settings: SparkSettings) -> Iterator[SparkSession]:
    spark = (
        SparkSession.builder.master(settings.master or f"local[{settings.cores or 1}]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", "1")
        .config(map=dict(settings.conf))
        .getOrCreate()
    )
    try:
        yield spark
    finally:
        spark.stop()
