"""Prepared rows as a Spark DataFrame."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DoubleType, IntegerType, StringType, StructField, StructType

from efos.data.dataset import BLOCK, DRAW, LABEL, Dataset
from efos.data.inplace import REMOTE_FILE, load_in_place

TYPES = {"number": DoubleType(), "category": StringType(), "vector": VectorUDT()}
ONE_FILE_A_PARTITION = {
    "spark.sql.files.maxPartitionBytes": str(2**40),
    "spark.sql.files.openCostInBytes": str(2**40),
    "spark.sql.files.maxPartitionNum": str(2**30),
    "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**30),  # no job to list them
}


def load_rows(spark: SparkSession, folder: Path) -> tuple[Dataset, DataFrame]:
    """The used columns, LABEL, BLOCK and DRAW, in partitions that never depend on the cores."""
    dataset = Dataset.load(folder / "dataset.json")
    if (folder / REMOTE_FILE).exists():
        return dataset, load_in_place(spark, folder, dataset)
    schema = StructType(
        [StructField(column.name, TYPES[column.kind]) for column in dataset.columns]
    )
    schema.add(LABEL, DoubleType()).add(BLOCK, IntegerType()).add(DRAW, DoubleType())
    reader = spark.read.schema(schema)
    # Spark orders files by size and then as given, while a folder lists them in any order.
    rows = re.sub(r"[][{}*?\\]", r"\\\g<0>", str(folder.absolute() / "rows"))  # paths are globs
    paths = [f"file://{rows}/part-{number:05}.parquet" for number in range(dataset.partitions)]
    if dataset.partitions == 1:
        return dataset, reader.parquet(*paths).coalesce(1)
    # Spark would cut and pack files by the number of cores whenever a query is planned. So plan
    # the scan now, under settings that do neither, and hand on its RDD.
    with _settings(spark, ONE_FILE_A_PARTITION):
        frame = reader.parquet(*paths)
        scan = frame._jdf.queryExecution().toRdd()
    fixed = spark._jsparkSession.internalCreateDataFrame(scan, frame._jdf.schema(), False)
    return dataset, DataFrame(fixed, spark)


@contextmanager
def _settings(spark: SparkSession, wanted: dict[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in wanted}
    try:
        for key, value in wanted.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, old in before.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)
