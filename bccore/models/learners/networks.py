"""The multilayer perceptron, alone and on top of CatBoost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats, as_classes, in_blocks, sample_rows
from bccore.compute.libraries import library
from bccore.data.splits import deal
from bccore.models.learners.base import Training
from bccore.models.learners.trees import SymmetricTrees, fit_catboost

EPOCH_ROWS = 50_000  # on longer tables each epoch sees a fresh sample
REPRESENTATION_FOLDS = 2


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
    """The network after each pass over the training rows."""
    every, labels, weights = as_classes(rows.labels)
    seen = min(len(every), EPOCH_ROWS)
    batch = min(max(16, -(-seen // 4)), 1024, seen)
    mlp = library("sklearn.neural_network").MLPClassifier(
        hidden_layer_sizes=(units,),
        alpha=penalty * batch / seen,  # scikit-learn applies it once for each batch
        batch_size=batch,
        learning_rate_init=0.02,
        random_state=np.random.RandomState(rows.seed),
    )
    for epoch in range(epochs):
        used = sample_rows(len(every), EPOCH_ROWS, rows.seed + epoch)
        mlp.partial_fit(rows.z[every[used]], labels[used], weights[used], classes=[False, True])
        (hidden, output), (hidden_bias, output_bias) = mlp.coefs_, mlp.intercepts_
        yield Network(hidden.copy(), hidden_bias.copy(), output[:, 0].copy(), float(output_bias[0]))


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
