"""Prepared rows as a Spark DataFrame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DoubleType, IntegerType, StringType, StructField, StructType

from efos.data.dataset import BLOCK, DRAW, LABEL, Dataset

TYPES = {"number": DoubleType(), "category": StringType(), "vector": VectorUDT()}


def load_rows(spark: SparkSession, folder: Path) -> tuple[Dataset, DataFrame]:
    """The used columns, LABEL, BLOCK and DRAW, in partitions that never depend on the cores."""
    dataset = Dataset.load(folder / "dataset.json")
    schema = StructType(
        [StructField(column.name, TYPES[column.kind]) for column in dataset.columns]
    )
    schema.add(LABEL, DoubleType()).add(BLOCK, IntegerType()).add(DRAW, DoubleType())
    reader = spark.read.schema(schema).option("__globPaths__", False)  # a path may hold [ or {
    frame = reader.parquet(f"file://{folder.absolute() / 'rows'}")
    if dataset.partitions == 1:
        return dataset, frame.coalesce(1)
    # Spark would cut and pack files by the number of cores whenever a query is planned. So plan
    # the scan now, under settings that do neither, and hand on its RDD.
    huge = str(2**40)
    with _settings(spark, maxPartitionBytes=huge, openCostInBytes=huge):
        scan = frame._jdf.queryExecution().toRdd()
    fixed = spark._jsparkSession.internalCreateDataFrame(scan, frame._jdf.schema(), False)
    return dataset, DataFrame(fixed, spark)


@contextmanager
def _settings(spark: SparkSession, **values: str) -> Iterator[None]:
    wanted = {f"spark.sql.files.{name}": value for name, value in values.items()}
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
