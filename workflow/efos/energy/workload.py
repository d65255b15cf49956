"""Gradient descent on synthetic rows, wholly inside the JVM.

MLlib's RDD interface is used because it caches nothing of its own, so the caller decides what is
cached, and because it spares the start of Spark SQL.
"""

from typing import Any

from pyspark.sql import SparkSession

FEATURES = 32


def _mllib(spark: SparkSession) -> Any:
    jvm: Any = spark.sparkContext._jvm
    return jvm.org.apache.spark.mllib


def synthetic_rows(spark: SparkSession, rows: int, partitions: int) -> Any:
    """A JVM RDD of labelled points."""
    generator = _mllib(spark).util.LogisticRegressionDataGenerator
    return generator.generateLogisticRDD(
        spark.sparkContext._jsc.sc(), rows, FEATURES, 0.5, partitions, 0.5
    )


def descend(spark: SparkSession, rows: Any, iterations: int) -> None:
    """Logistic regression by full-batch gradient descent: one pass over `rows` an iteration."""
    learner = _mllib(spark).classification.LogisticRegressionWithSGD(0.1, iterations, 0.0, 1.0)
    learner.optimizer().setConvergenceTol(0.0)
    learner.setValidateData(False)
    learner.run(rows, _mllib(spark).linalg.Vectors.zeros(FEATURES))
