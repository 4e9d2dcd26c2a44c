"""The arithmetic of Shapley values.

Each pair of a patient and a background patient is a game, whose players are the columns in which
the two differ. A patient's contributions are the average of the Shapley values of their games.
"""

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.explanations.mixtures import BY_BITS, FIRST_FEW, Mixtures, Numbering
from bccore.explanations.orders import balanced_orders, exact_weights
from bccore.models.model import Model

ALWAYS_EXACT_COLUMNS = 8
MOST_ORDERS = 128  # for one game
MOST_CALLS = 150_000  # one patient is not refined beyond this many mixed rows,
MOST_CELLS = 30_000_000  # or this many values in them
BATCH_MIXTURES = 30_000
ROUNDING = 1e-12


class Reference:
    """What the explanations of one model share."""

    def __init__(self, model: Model) -> None:
        self.pipeline = model.pipeline
        # Mixing prepared rows spares preparing each mixture.
        self.z = self.pipeline.preparation.apply(model.background)
        self.risks = self.pipeline.risk_of_prepared(self.z)
        self.used, self.owner = np.unique(self.pipeline.preparation.sources, return_inverse=True)
        # Each game deals its players onto the fixed orders at random, which makes the estimate
        # unbiased. All patients get the same deal, so that like patients get like explanations.
        self.deal = np.random.default_rng(0).random((len(self.z), len(self.used))).argsort(axis=1)


class Games:
    """The games of a few patients, and what has been learned of them so far.

    Arrays have a row for each game, a patient's games together, and a column for each used column.
    """

    def __init__(self, reference: Reference, x: Floats, tolerance: float) -> None:
        self.reference, self.tolerance = reference, tolerance
        self.shape = (len(x), *reference.deal.shape)
        # A patient's unknowns take another draw in each game, so her games average to her risk.
        pipeline, width = reference.pipeline, reference.z.shape[1]
        prepare = pipeline.preparation.apply_by_column
        plain = prepare(x)
        z = plain[:, None].repeat(self.shape[1], axis=1)
        own = pipeline.risk_of_prepared(plain)[:, None].repeat(self.shape[1], axis=1)
        for rows, drawn in pipeline.preparation.draws(x):
            filled, turns = (
                prepare(drawn.reshape(-1, x.shape[1])),
                np.arange(self.shape[1]) % len(drawn),
            )
            z[rows] = filled.reshape(len(drawn), len(rows), width)[turns].swapaxes(0, 1)
            own[rows] = pipeline.risk_of_prepared(filled).reshape(len(drawn), -1)[turns].T
        self.z, self.own_risks, self.risks = (
            z.reshape(own.size, width),
            own.ravel(),
            own.mean(axis=1),
        )

        differs = np.zeros(self.shape, dtype=bool)
        for column, owner in enumerate(reference.owner):
            differs[:, :, owner] |= z[:, :, column] != reference.z[:, column]
        self.players = differs.sum(axis=2).ravel()
        dealt = np.take_along_axis(differs, reference.deal[None], axis=2).cumsum(axis=2) - 1
        seats = np.take_along_axis(dealt, reference.deal.argsort(axis=1)[None], axis=2)
        # A column that is not a player sits after the last one that is.
        flat = (len(self.players), self.shape[2])
        self.seats = np.where(differs.reshape(flat), seats.reshape(flat), self.players[:, None])

        self.orders = np.zeros(len(self.players), dtype=int)  # walked so far, in both directions
        self.exact = self.players == 0
        self.means, self.squares, self.own_variances = np.zeros((3, *flat))
        self._play(np.flatnonzero(self.players))

    def result(self) -> tuple[Floats, Floats]:
        """Each patient's contributions, and their standard errors."""
        means = self.means.reshape(self.shape).mean(axis=1)
        errors = np.sqrt(self.variances.reshape(self.shape).sum(axis=1)) / self.shape[1]
        return np.where(np.abs(means) < ROUNDING, 0, means), np.where(errors < ROUNDING, 0, errors)

    def refine(self) -> bool:
        """Spend more on the patients whose error is too large. False if there is none left."""
        contributions, errors = self.result()
        calls = (2 * self.orders * (self.players - 1)).reshape(self.shape[:2])
        rough = np.sqrt(2 / np.pi) * errors.sum(1) > self.tolerance * np.abs(contributions).sum(1)
        affordable = calls.sum(axis=1) < min(MOST_CALLS, MOST_CELLS / max(self.z.shape[1], 1))
        # A second order is always taken, as the first gives only a bound on the error.
        wanted = rough & (affordable | (self.orders.reshape(calls.shape).max(axis=1) < 2))
        # Neyman's allocation: calls go to the games in which one removes the most variance.
        noise = (self.variances.sum(axis=1) * (self.orders < MOST_ORDERS)).reshape(calls.shape)
        worthwhile = noise * calls.sum(axis=1, keepdims=True) > 0.5 * calls * noise.sum(1)[:, None]
        games = np.flatnonzero(wanted[:, None] & worthwhile)
        self._play(games)
        return len(games) > 0

    def _play(self, games: Ints) -> None:
        players, more = self.players[games], np.maximum(1, (self.orders[games] + 1) // 2)
        # Enumeration is taken as soon as it costs little more than the walks would have.
        exact = np.log2(1.5 * (self.orders[games] + more) * players) >= players - 1
        exact |= self.shape[2] <= ALWAYS_EXACT_COLUMNS
        if exact.any():
            self._enumerate(games[exact])
        if not exact.all():
            self._walk(games[~exact], more[~exact])
        self.variances = self._steadied_variances()

    def _steadied_variances(self) -> Floats:
        """Each game's own estimate, with one order's worth of its patient's other games.

        A few orders often agree by luck. Such a game would get no more, and its error be hidden.
        """
        own, orders = self.own_variances.reshape(self.shape), self.orders.clip(1)
        spread = ((orders > 1) & ~self.exact).reshape(*self.shape[:2], 1)
        walked = orders.reshape(spread.shape)
        sizes = spread * (self.means**2).sum(axis=1).reshape(spread.shape)
        shares = sizes / sizes.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        pooled = (spread * walked * own).sum(axis=1, keepdims=True) * shares / walked
        return (own + spread / walked * (pooled - own)).reshape(self.means.shape)

    def _enumerate(self, games: Ints) -> None:
        players, seats = self.players[games], self.seats[games]
        gaps = self._mix(games, seats, 2 ** (players - 1), BY_BITS)
        values = np.zeros((len(games), self.shape[2] + 1))
        for count in np.unique(players).tolist():
            alike, weights = players == count, exact_weights(count)
            values[alike, :count] = gaps[alike, : len(weights)] @ weights
        self.means[games] = np.take_along_axis(values, seats, axis=1)
        self.own_variances[games], self.exact[games] = 0, True

    def _walk(self, games: Ints, more: Ints) -> None:
        """Switch the players over one by one, in `more` new orders and in their reverses."""
        before, starts = self.orders[games], more.cumsum() - more
        walks = games.repeat(more)
        numbers = np.arange(len(walks)) + (before - starts).repeat(more)
        players, positions = self.players[walks], self.seats[walks]
        for count in np.unique(players).tolist():
            alike = players == count
            orders = balanced_orders(count, int(numbers[alike].max()) + 1)
            orders = np.column_stack([orders, np.full(len(orders), count)])
            positions[alike] = orders[numbers[alike, None], positions[alike]]

        gaps = self._mix(walks, positions, players, FIRST_FEW)
        steps = np.take_along_axis(np.diff(gaps), positions, axis=1) / 2

        self.orders[games] += more
        walked = self.orders[games, None]
        means = (self.means[games] * before[:, None] + np.add.reduceat(steps, starts)) / walked
        self.means[games] = means
        self.squares[games] += np.add.reduceat(steps**2, starts)
        spread = (self.squares[games] / walked - means**2).clip(0) / np.maximum(walked - 1, 1)
        # One order shows no spread, but on average its square is an upper bound on the variance.
        self.own_variances[games] = np.where(walked > 1, spread, means**2)

    def _mix(self, games: Ints, places: Ints, coalitions: Ints, numbering: Numbering) -> Floats:
        """The risk with a coalition's values from the patient, less that with all but those.

        The first is empty. After a game's last, its row goes on with the coalition of all players.
        """
        reference = self.reference
        others = games % self.shape[1]
        whole = self.own_risks[games] - reference.risks[others]
        gaps = whole[:, None].repeat(coalitions.max() + 2, axis=1)
        gaps[:, 0] = -whole

        step = max(1, BATCH_MIXTURES // max(coalitions.max(), self.z.shape[1]))
        for some in (slice(first, first + step) for first in range(0, len(games), step)):
            game, number = np.nonzero(np.arange(1, coalitions.max()) < coalitions[some, None])
            if len(game):
                sides = np.stack([reference.z[others[some]], self.z[games[some]]])
                mixed = Mixtures(sides, places[some, reference.owner], numbering, game, number + 1)
                with_them, without = mixed.risks(reference.pipeline)
                gaps[some][game, number + 1] = with_them - without
        return gaps
