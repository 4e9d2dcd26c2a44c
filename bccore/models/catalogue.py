"""Every model, from the simplest to the most complex, with its settings and search space."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bccore.errors import BccoreError
from bccore.models.learners import kernels, linear, networks, trees
from bccore.models.learners.base import Scorer

Value = bool | int | float
Grid = Mapping[str, tuple[Value, ...]]


@dataclass(frozen=True)
class Setting:
    """The default's type is the setting's type."""

    name: str
    label: str
    help: str
    default: Value
    lowest: float = 0
    highest: float = 1


@dataclass(frozen=True)
class Entry:
    title: str
    description: str
    settings: tuple[Setting, ...] = ()
    fit: Callable[..., Scorer] | None = None  # None for an ensemble of other entries
    grid: Grid = field(default_factory=dict)
    papers_grid: Grid | None = None
    is_regression: bool = False
    gives_risks: bool = False  # its scores are meant as log-odds, and need little calibration
    is_quick: bool = False  # beside the trees, on a table of ordinary length
    one_at_a_time: bool = False  # see `catboost_alone`
    keeps_rows: bool = False  # the fitted model holds patients' rows
    approximation: tuple[int, str] | None = None  # above this many rows, and what is done


def _trees(default: int) -> Setting:
    return Setting("trees", "Trees", "How many trees are grown.", default, 1, 2000)


def _depth(default: int) -> Setting:
    return Setting("depth", "Depth", "Deeper trees fit finer detail, and noise.", default, 1, 16)


def _rate(default: float) -> Setting:
    return Setting("learning_rate", "Learning rate", "Each tree's say.", default, 0.001, 1)


def _penalty(default: float) -> Setting:
    return Setting("penalty", "Ridge penalty", "Higher values shrink effects.", default, 1e-4, 1e5)


_REGRESSION = (
    Setting(
        "penalty",
        "Ridge penalty",
        "Higher values shrink effects; 0 lets the data say.",
        0.0,
        0,
        1e5,
    ),
    Setting("splines", "Penalised splines", "Lets each continuous effect bend.", True),
)
_NETWORK = (
    Setting("units", "Hidden units", "The width of the hidden layer.", 16, 1, 512),
    _penalty(5.0),
    Setting("epochs", "Epochs", "Passes over the training rows.", 15, 1, 500),
)
_NETWORK_GRID: Grid = {"units": (8, 32), "penalty": (1.0, 5.0, 25.0)}
_SAMPLED_EPOCHS = networks.EPOCH_ROWS, f"each epoch sees {networks.EPOCH_ROWS:,} sampled rows"
_RIDGE_GRID = {"penalty": (0.0, 0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0)}

CATALOGUE: dict[str, Entry] = {
    "logistic": Entry(
        "Logistic regression",
        "Adds up one effect for each column. The usual clinical model.",
        _REGRESSION,
        linear.fit_logistic,
        _RIDGE_GRID,
        is_regression=True,
        is_quick=True,
        gives_risks=True,
    ),
    "cox": Entry(
        "Cox model",
        "A hazard for each patient, fitted on the whole follow-up.",
        _REGRESSION,
        linear.fit_cox,
        _RIDGE_GRID,
        is_regression=True,
        is_quick=True,
        gives_risks=True,
    ),
    "naive-bayes": Entry(
        "Naive Bayes",
        "Treats the columns as independent, given the outcome.",
        (Setting("smoothing", "Smoothing", "Added to each variance.", 0.2, 1e-9, 100),),
        linear.fit_bayes,
        {"smoothing": (0.001, 0.01, 0.1, 0.3, 1.0, 3.0)},
        {"smoothing": tuple(10.0**power for power in range(-9, 1))},
        is_quick=True,
    ),
    "knn": Entry(
        "kNN",
        "The share of events among the most similar patients.",
        (Setting("neighbours", "Neighbours", "0 grows with the number of rows.", 0, 0, 1000),),
        kernels.fit_knn,
        {"neighbours": (3, 7, 15, 30, 60, 100, 200)},
        {"neighbours": tuple(range(1, 101))},
        keeps_rows=True,
        is_quick=True,
        approximation=(kernels.KNN_ROWS, f"neighbours among {kernels.KNN_ROWS:,} sampled rows"),
    ),
    "svm": Entry(
        "SVM",
        "A smooth boundary between the outcomes, with a radial kernel.",
        (
            Setting("cost", "Cost", "Higher values follow the training rows.", 1.5, 1e-3, 1e3),
            Setting("gamma", "γ", "Higher values bend more; 0 suits the columns.", 0.0, 0, 100),
        ),
        kernels.fit_svm,
        {"gamma": (0.001, 0.005, 0.02, 0.1), "cost": (0.1, 1.0, 10.0)},
        {
            "gamma": tuple(step / 200 for step in range(1, 21)),
            "cost": tuple(2.0**power for power in range(6)),
        },
        keeps_rows=True,
        is_quick=True,
        approximation=(kernels.EXACT_SVM_ROWS, f"kernel on {kernels.SVM_LANDMARKS} landmark rows"),
    ),
    "random-forest": Entry(
        "Random forest",
        "The average of many trees, each grown on part of the rows.",
        (
            _trees(100),
            _depth(8),
            Setting("leaf_rows", "Rows in a leaf", "0 grows with the number of rows.", 0, 0, 1000),
        ),
        trees.fit_forest,
        {"depth": (4, 8, 12), "leaf_rows": (2, 8, 25)},
        gives_risks=True,
    ),
    "adaboost": Entry(
        "Gentle AdaBoost",
        "Small trees, each attending to the rows that the last ones missed.",
        (_trees(100), _depth(2), _rate(0.06)),
        trees.fit_adaboost,
        {"depth": (1, 2, 4), "learning_rate": (0.02, 0.06, 0.2)},
    ),
    "xgboost": Entry(
        "XGBoost",
        "Gradient-boosted trees.",
        (_trees(120), _depth(2), _rate(0.08)),
        trees.fit_xgboost,
        {"depth": (2, 3, 5), "learning_rate": (0.03, 0.08, 0.2)},
    ),
    "catboost": Entry(
        "CatBoost",
        "Gradient-boosted symmetric trees.",
        (_trees(80), _depth(4), _rate(0.1)),
        trees.fit_catboost,
        {"depth": (2, 4, 6), "learning_rate": (0.03, 0.1, 0.2)},
        one_at_a_time=True,
    ),
    "mlp": Entry(
        "MLP",
        "A neural network with one hidden layer.",
        _NETWORK,
        networks.fit_mlp,
        _NETWORK_GRID,
        approximation=_SAMPLED_EPOCHS,
    ),
    "catboost-mlp": Entry(
        "CatBoost + MLP",
        "A neural network that also takes what CatBoost has learned.",
        (_trees(30), *_NETWORK),
        networks.fit_boosted_mlp,
        _NETWORK_GRID,
        one_at_a_time=True,
        approximation=_SAMPLED_EPOCHS,
    ),
    "average": Entry(
        "Regression + trees",
        "The regression's risk and the trees', averaged with more weight on the better.",
        gives_risks=True,
    ),
    "voting": Entry(
        "Voting",
        "The average of its members' risks.",
        (Setting("hard", "Hard voting", "Counts yes/no votes in place of risks.", False),),
    ),
    "stacking": Entry("Stacking", "A logistic regression on its members' held-out risks."),
}
LEARNERS = tuple(name for name, entry in CATALOGUE.items() if entry.fit)
ENSEMBLES = tuple(name for name in CATALOGUE if name not in LEARNERS)


def check_setting(model: str, name: str, value: Value) -> None:
    if model not in CATALOGUE:
        raise BccoreError(f"There is no model called {model!r}.")
    settings = {setting.name: setting for setting in CATALOGUE[model].settings}
    if name not in settings:
        raise BccoreError(
            f"{model} has no setting called {name!r}.", f"It has: {', '.join(settings) or 'none'}."
        )
    setting = settings[name]
    whole = isinstance(setting.default, int)
    if not setting.lowest <= value <= setting.highest or (whole and not isinstance(value, int)):
        raise BccoreError(
            f"The {name} of {model} must be a {'whole ' if whole else ''}number from "
            f"{setting.lowest:g} to {setting.highest:g}, not {value}."
        )
