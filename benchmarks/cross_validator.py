"""CrossValidator or EnergyTuner on one forest grid over MAGIC, in a stock Spark session.

python benchmarks/cross_validator.py magic04.data CrossValidator|EnergyTuner
"""

import json
import os
import sys

from pyspark.ml.classification import RandomForestClassifier
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession

import efos
from efos.spark.java import require_java


def main(path: str, name: str) -> None:
    os.environ |= {"JAVA_HOME": str(require_java().home), "SPARK_LOCAL_IP": "127.0.0.1"}
    spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False).getOrCreate()
    schema = ", ".join([*(f"x{i} DOUBLE" for i in range(10)), "class STRING"])
    table = spark.read.csv(path, schema).where("class IN ('g', 'h')")  # a header, if there is one
    rows = VectorAssembler(inputCols=table.columns[:-1], outputCol="features").transform(table)
    rows = rows.selectExpr("features", "double(class = 'h') AS label")
    training, test = rows.randomSplit([0.8, 0.2], seed=0)
    training.cache().count()

    forest = RandomForestClassifier(seed=0)
    grid = (
        ParamGridBuilder().addGrid(forest.maxDepth, [5, 10]).addGrid(forest.numTrees, [5, 10, 20])
    )
    accuracy = MulticlassClassificationEvaluator(metricName="accuracy")
    kind = {"CrossValidator": CrossValidator, "EnergyTuner": efos.EnergyTuner}[name]
    tuner = kind(estimator=forest, estimatorParamMaps=grid.build(), evaluator=accuracy, seed=0)
    with efos.measure() as meter:
        meter.follow(spark)
        model = tuner.fit(training)
    best, spent = model.bestModel, meter.read()
    figures = {
        "tuner": name,
        "fits": model.result.fits if name == "EnergyTuner" else 3 * len(grid.build()) + 1,
        "cpu_seconds": spent.cpu_seconds,
        "wall_seconds": spent.wall_seconds,
        "max_depth": best.getMaxDepth(),
        "num_trees": best.getNumTrees,
        "test_accuracy": accuracy.evaluate(model.transform(test)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
