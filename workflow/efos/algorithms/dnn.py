"""A multilayer perceptron."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from efos.algorithms.shared import base
from efos.algorithms.shared.descent import descend
from efos.algorithms.shared.twin import (
    Family,
    Report,
    TwinRows,
    cross_entropy,
    single_precision,
    softmax,
)
from efos.core.setting import THRESHOLD, Setting, Value
from efos.search.objective import Structure
from efos.search.space import Range

HIDDEN_LAYERS = "hidden_layers"
SIGNALS_AT_ONCE = 30_000  # in one layer, so that a block of rows stays in the CPU's cache


class Dnn(base.Algorithm):
    estimators = {"classification": "classification.MultilayerPerceptronClassifier"}
    takes_weights = False
    paper_space = {
        "max_iter": base.PAPER_ITERATIONS,
        "tol": base.PAPER_TOLERANCES,
        "step_size": Range(low=0.0001, high=1, step=0.01),
    }
    practical_space = {
        "max_iter": [10, 20, 30, 50, 100, 200, 300],
        HIDDEN_LAYERS: [(16,), (32, 16), (64,)],
        THRESHOLD: base.ALL_THRESHOLDS,
    }
    defaults = {
        "max_iter": 100,
        "tol": 1e-6,
        "step_size": 0.03,
        "solver": "l-bfgs",
        "layers": (),
        HIDDEN_LAYERS: (32, 16),
        THRESHOLD: 0.5,
    }
    twin_choices = {"solver": ("l-bfgs",)}
    own = (HIDDEN_LAYERS, THRESHOLD)
    tolerance = 0.04  # the two start from different random weights
    # A network can sit at the baseline for a while and then take off.
    relations = Structure(growing="max_iter", patience=100, converges=True)
    counted = True
    compiler_gain = 2.0
    twin_imports = ("scipy.optimize",)

    @classmethod
    def check_value(cls, name: str, value: Value) -> None:
        sizes = value if isinstance(value, tuple) else [None]
        if name == HIDDEN_LAYERS and not all(isinstance(n, int) and n > 0 for n in sizes):
            raise ValueError("give a list of networks, such as [[32, 16]] or [[16], [64, 32]]")
        super().check_value(name, value)

    def value(self, setting: Setting, name: str) -> Any:
        if name == HIDDEN_LAYERS and name not in setting:
            layers = super().value(setting, "layers")
            return layers[1:-1] if layers else self.defaults[name]
        return super().value(setting, name)

    def structure(self) -> Structure:
        known = super().structure()
        if "gd" in self.values("solver"):
            return known
        return replace(known, inert=known.inert | {"step_size"})

    def _layers(self, setting: Setting, width: int) -> list[int]:
        return [width, *self.value(setting, HIDDEN_LAYERS), self.task.classes]

    def apply(self, estimator: Any, setting: Setting, shape: base.Shape) -> Any:
        estimator = super().apply(estimator, setting, shape)
        if HIDDEN_LAYERS in setting or not estimator.isSet("layers"):
            estimator.setLayers(self._layers(setting, shape.width))
        return estimator

    def iterations_run(self, model: Any) -> int:
        return model.summary().totalIterations

    def work(self, setting: Setting, shape: base.Shape, effort: float | None = None) -> float:
        iterations = self.value(setting, "max_iter") if effort is None else effort
        layers = self._layers(setting, shape.width)
        weights = sum(a * b for a, b in pairwise(layers))
        a_row = weights * 8e-10 + sum(layers[1:]) * 2.4e-8
        return 0.2 + shape.rows * 3e-6 + iterations * (0.03 * shape.partitions + shape.rows * a_row)

    def model_mb(self, setting: Setting, shape: base.Shape, effort: float | None = None) -> float:
        weights = sum(a * b for a, b in pairwise(self._layers(setting, shape.width)))
        # It caches its rows as dense blocks, however sparse they were.
        return (weights * 40 + shape.rows * shape.width) * 8 / 1e6

    def twin(self, setting: Setting, family: Family, rows: TwinRows, report: Report) -> None:
        network = _Network(self._layers(setting, rows.x.shape[1]), rows)
        start, tolerance = network.start(self.seed), self.value(setting, "tol")

        def predict(weights: np.ndarray) -> np.ndarray:
            logits = network.logits(weights)
            return logits if self.reports_raw else softmax(logits)

        descend(network.loss, start, predict, family["max_iter"], report, tolerance=tolerance)


class _Network:
    """Sigmoid layers and a softmax, in single precision, which halves the twin's cost.

    It computes tanh(z / 2), which is 2 × sigmoid(z) - 1 and quicker, and makes up for that in the
    weights of the layers on either side.
    """

    def __init__(self, layers: list[int], rows: TwinRows) -> None:
        self.shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(layers)]
        x, self.new_x = single_precision(rows.x), single_precision(rows.new_x)
        self.count, classes = len(rows.labels), rows.labels.astype(np.intp)
        # Each block also makes a gradient, so a large network takes larger blocks.
        step = max(SIGNALS_AT_ONCE // max(layers[1:]), *layers)
        self.blocks = [(x[i : i + step], classes[i : i + step]) for i in range(0, self.count, step)]

    def start(self, seed: int) -> np.ndarray:
        """Return random weights from the range that MLlib draws them from."""
        draw = np.random.default_rng(seed).uniform
        layers = (draw(-2.4, 2.4, size * out) / np.sqrt(size - 1) for size, out in self.shapes)
        return np.concatenate(list(layers))

    def _tables(self, weights: np.ndarray) -> list[np.ndarray]:
        """Return each layer's weights for the network of tanh, with its biases as the last row."""
        ends = np.cumsum([size * outputs for size, outputs in self.shapes])
        parts = np.split(weights.astype(np.float32), ends[:-1])
        tables = [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
        for before, after in pairwise(tables):
            before /= 2
            after[:-1] /= 2
            after[-1] += after[:-1].sum(axis=0)
        return tables

    def _forward(self, tables: list[np.ndarray], x: Any) -> list[Any]:
        """Return each layer's input, and last the logits. Columns are contiguous, for speed."""
        signals = [x]
        for table in tables:
            signal = (table[:-1].T @ signals[-1].T).T
            signal += table[-1]
            signals.append(signal if table is tables[-1] else np.tanh(signal, out=signal))
        return signals

    def logits(self, weights: np.ndarray) -> np.ndarray:
        return self._forward(self._tables(weights), self.new_x)[-1]

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        tables, total = self._tables(weights), 0.0
        gradients = [np.zeros(shape) for shape in self.shapes]
        for x, classes in self.blocks:
            *signals, logits = self._forward(tables, x)
            ones = np.ones(len(classes), np.float32)
            value, slopes = cross_entropy(logits, classes, ones)
            total += value
            for table, signal, gradient in zip(
                tables[::-1], signals[::-1], gradients[::-1], strict=True
            ):
                gradient[:-1] += signal.T @ slopes
                gradient[-1] += ones @ slopes
                if signal is not x:
                    slopes = (table[:-1] @ slopes.T).T
                    slopes *= np.subtract(1, np.square(signal, out=signal), out=signal)
        for before, after in pairwise(gradients):  # back to the weights of the sigmoids
            before /= 2
            after[:-1] = (after[:-1] + after[-1]) / 2
        return total / self.count, np.concatenate(gradients, axis=None) / self.count


ALGORITHM = Dnn
