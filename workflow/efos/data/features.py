"""Stock Spark ML stages that impute, encode and scale, and that name the predicted class.

They are built from the prepare step's statistics, so they cost no Spark job and never see a
test row.
"""

from collections.abc import Sequence
from typing import Literal

from pyspark.ml import Transformer
from pyspark.ml.feature import OneHotEncoderModel, SQLTransformer, VectorAssembler
from pyspark.ml.wrapper import JavaWrapper
from pyspark.sql import SparkSession

from efos.data.dataset import CategoryColumn, Dataset, NumberColumn, VectorColumn
from efos.errors import Untunable
from efos.spark.sql import identifier, literal

FEATURES = "efos_features"
PREDICTION = "efos_prediction"
RAW_PREDICTION = "efos_raw_prediction"
PROBABILITY = "efos_probability"
PREDICTED_LABEL = "predicted_label"

Scaling = Literal["none", "standard", "minmax"]


def width(dataset: Dataset) -> int:
    """The length of the feature vector."""
    return sum(
        c.size
        if isinstance(c, VectorColumn)
        else len(c.categories)
        if isinstance(c, CategoryColumn)
        else 1
        for c in dataset.columns
    )


def _number(column: NumberColumn, scaling: Scaling) -> str:
    # Multiplying by 0 turns an infinity into NaN, which is then imputed like any other.
    raw = f"try_cast({identifier(column.name)} AS DOUBLE)"
    value = f"coalesce(nanvl({raw} * 0D + {raw}, NULL), {column.mean!r}D)"
    if scaling == "standard":
        return f"({value} - {column.mean!r}D) / {column.std or 1.0!r}D"
    if scaling == "minmax":
        # An unseen row may fall below the minimum, and NaiveBayes refuses negative values.
        span = column.high - column.low or 1.0
        return f"greatest(({value} - {column.low!r}D) / {span!r}D, 0D)"
    return value


def _category_index(column: CategoryColumn) -> str:
    known = ", ".join(map(literal, column.categories))
    text = f"trim(cast({identifier(column.name)} AS STRING))"
    return f"cast(coalesce(array_position(array({known}), {text}), 0) - 1 AS DOUBLE)"


def feature_stages(spark: SparkSession, dataset: Dataset, scaling: Scaling) -> list[Transformer]:
    """From the user's columns to FEATURES."""
    selected, inputs, categories = ["*"], [], {}
    for position, column in enumerate(dataset.columns):
        name = f"efos_{position}"
        if isinstance(column, NumberColumn):
            selected.append(f"{_number(column, scaling)} AS {name}")
        elif isinstance(column, CategoryColumn):
            selected.append(f"{_category_index(column)} AS {name}")
            categories[name] = len(column.categories)
            name += "_hot"
        elif scaling == "minmax" and column.has_negatives:
            raise Untunable(
                f"Column {column.name!r} is a sparse vector with negative values, which NaiveBayes "
                "refuses, and shifting them would make it dense. Choose another algorithm."
            )
        else:
            selected.append(f"{identifier(column.name)} AS {name}")
        inputs.append(name)

    stages: list[Transformer] = [
        SQLTransformer(statement=f"SELECT {', '.join(selected)} FROM __THIS__")
    ]
    if categories:
        stages.append(_one_hot(spark, categories))
    return [*stages, VectorAssembler(inputCols=inputs, outputCol=FEATURES)]


def _one_hot(spark: SparkSession, sizes: dict[str, int]) -> Transformer:
    jvm = spark._jvm
    assert jvm is not None
    java_sizes = JavaWrapper._new_java_array(list(sizes.values()), jvm.int)
    encoder = OneHotEncoderModel(
        jvm.org.apache.spark.ml.feature.OneHotEncoderModel("one_hot", java_sizes)
    )
    # Together, `keep` and `dropLast` give an unknown category no indicator.
    return encoder._set(
        inputCols=list(sizes),
        outputCols=[f"{name}_hot" for name in sizes],
        handleInvalid="keep",
        dropLast=True,
    )


def label_stage(dataset: Dataset, classes: Sequence[int], scratch: Sequence[str]) -> Transformer:
    """Names `classes[PREDICTION]` in PREDICTED_LABEL, and drops the `scratch` columns."""
    names = ", ".join(literal(dataset.about.classes[index]) for index in classes)
    label = f"cast(array({names})[cast({PREDICTION} AS INT)] AS {dataset.label_type})"
    kept = f"* EXCEPT ({', '.join(scratch)})"
    return SQLTransformer(statement=f"SELECT {kept}, {label} AS {PREDICTED_LABEL} FROM __THIS__")
