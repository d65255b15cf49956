"""From a prepared data set to an algorithm and its cached folds."""

from dataclasses import dataclass
from pathlib import Path

from pyspark.ml import PipelineModel, Transformer
from pyspark.sql import SparkSession

from efos.algorithms import algorithm_class
from efos.algorithms._base import Algorithm, Shape
from efos.data import features
from efos.data.dataset import BLOCK, DRAW, LABEL, Dataset
from efos.data.rows import load_rows
from efos.resources import width as values_per_row
from efos.search.space import Space
from efos.tuning.folds import Folds, with_class_count


@dataclass(frozen=True)
class Loaded:
    dataset: Dataset
    algorithm: Algorithm
    folds: Folds
    stages: list[Transformer]
    scratch: list[str]
    """Columns that the stages add."""


def load(spark: SparkSession, prepared: Path, name: str, space: Space, seed: int) -> Loaded:
    kind = algorithm_class(name)
    dataset, rows = load_rows(spark, prepared)
    classes = len(dataset.about.classes)
    stages = features.feature_stages(spark, dataset, kind.scaling)
    featurised = PipelineModel(stages).transform(rows)
    label = with_class_count(featurised[LABEL], LABEL, classes)
    shape = Shape(
        rows=sum(map(sum, dataset.split.blocks)),
        width=features.width(dataset),
        values_per_row=min(values_per_row(dataset), features.width(dataset)),
        classes=classes,
        partitions=dataset.partitions,
    )
    frame = featurised.select(features.FEATURES, label, BLOCK, DRAW)
    template = kind.new_template(
        seed,
        featuresCol=features.FEATURES,
        labelCol=LABEL,
        predictionCol=features.PREDICTION,
        probabilityCol=features.PROBABILITY,
        rawPredictionCol=features.RAW_PREDICTION,
    )
    return Loaded(
        dataset,
        kind(space, classes, template),
        Folds(frame, features.FEATURES, dataset.split, shape, own_session=True),
        stages,
        featurised.columns[len(rows.columns) :],
    )
