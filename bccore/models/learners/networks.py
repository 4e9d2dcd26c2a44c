"""The multilayer perceptron, alone and on top of CatBoost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from bccore.arrays import Floats, in_blocks
from bccore.data.splits import deal
from bccore.models.learners.base import Training
from bccore.models.learners.trees import SymmetricTrees, fit_catboost

EPOCH_ROWS = 50_000  # on longer tables each epoch sees a fresh sample
REPRESENTATION_FOLDS = 2
LEARNING_RATE = 0.02


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified units."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: float

    def score(self, z: Floats) -> Floats:
        def forward(block: Floats) -> Floats:
            return np.maximum(block @ self.hidden + self.hidden_bias, 0) @ self.output

        return in_blocks(forward, z, len(self.output)) + self.output_bias


@dataclass(frozen=True, eq=False)
class BoostedNetwork:
    """A network that takes CatBoost's log-odds beside the columns."""

    boosters: tuple[SymmetricTrees, ...]
    network: Network

    def score(self, z: Floats) -> Floats:
        learned = np.mean([booster.score(z) for booster in self.boosters], axis=0)
        return self.network.score(np.column_stack([z, learned]))


def mlp_epochs(rows: Training, units: int, penalty: float, epochs: int) -> Iterator[Network]:
    """The network after each pass over the training rows, by Adam (Kingma and Ba 2015).

    scikit-learn's takes no fractional label, and spends most of its time on checks at this size.
    """
    rng, width = np.random.default_rng(rows.seed), rows.z.shape[1] + 1
    seen = min(len(rows.z), EPOCH_ROWS)
    batch = min(max(16, -(-seen // 4)), 1024, seen)
    inputs = np.ones((len(rows.z), width), dtype=np.float32)
    inputs[:, :-1], labels = rows.z, rows.labels.astype(np.float32)

    # Both layers are views of one vector, with the biases last in each, so that one step moves all.
    def layers(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[: width * units].reshape(width, units), vector[width * units :]

    weights, gradient, decay, mean, square = np.zeros((5, (width + 1) * units + 1), np.float32)
    (hidden, output), (by_hidden, by_output) = layers(weights), layers(gradient)
    for layer, shrunk, ends in zip(layers(weights), layers(decay), (width, 1), strict=True):
        layer[:] = rng.uniform(-1, 1, layer.shape) * np.sqrt(6 / (ends + units))  # Glorot's
        shrunk[:-1] = penalty / seen

    step = 0
    for _ in range(epochs):
        order = rng.choice(len(inputs), seen, replace=False)
        for some in (order[at : at + batch] for at in range(0, seen, batch)):
            x = inputs[some]
            active = np.maximum(x @ hidden, 0)
            error = (expit(active @ output[:-1] + output[-1]) - labels[some]) / len(some)
            by_output[:-1], by_output[-1] = error @ active, error.sum()
            by_hidden[:] = x.T @ ((active > 0) * output[:-1] * error[:, None])
            gradient += decay * weights
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            step += 1
            rate = LEARNING_RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)
        first, second = layers(weights.astype(float))
        yield Network(first[:-1], first[-1], second[:-1], float(second[-1]))


def boosted_mlp_epochs(
    rows: Training, trees: int, units: int, penalty: float, epochs: int
) -> Iterator[BoostedNetwork]:
    """Srinivasu et al. 2024. A training row's log-odds come from a CatBoost that never saw it."""
    fold = deal(np.rint(2 * rows.labels).astype(int), rows.groups, REPRESENTATION_FOLDS, rows.seed)
    learned, boosters = np.empty(len(fold)), []
    for held in (fold == index for index in range(REPRESENTATION_FOLDS)):
        rest = replace(rows, z=rows.z[~held], labels=rows.labels[~held])
        boosters.append(fit_catboost(rest, trees, depth=4, learning_rate=min(0.3, 6 / trees)))
        learned[held] = boosters[-1].score(rows.z[held])
    widened = replace(rows, z=np.column_stack([rows.z, learned]))
    for network in mlp_epochs(widened, units, penalty, epochs):
        yield BoostedNetwork(tuple(boosters), network)


def fit_mlp(rows: Training, units: int, penalty: float, epochs: int) -> Network:
    *_, last = mlp_epochs(rows, units, penalty, epochs)
    return last


def fit_boosted_mlp(
    rows: Training, trees: int, units: int, penalty: float, epochs: int
) -> BoostedNetwork:
    *_, last = boosted_mlp_epochs(rows, trees, units, penalty, epochs)
    return last
