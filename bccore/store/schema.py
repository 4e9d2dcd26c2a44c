"""The saved model's format: every type and field that a file may hold.

These names are the file's own. `codec` pairs each type with a class in memory, field by field in
order, so a name in memory can change freely. A change here needs a default or a migration.
"""

from typing import Any, Literal

import msgspec


class Member:
    """In `model.json`, the name of another member of the zip. Once read, it has its `content`."""

    def __init__(self, content: Any) -> None:
        self.content = content


class FloatArray(Member): ...


class IntArray(Member): ...


class BoolArray(Member): ...


class XGBoostFile(Member): ...


class CatBoostFile(Member): ...


class Stored(msgspec.Struct, tag_field="$type", forbid_unknown_fields=True): ...


class Spline(Stored, tag="spline"):
    column: int
    knots: FloatArray
    mix: FloatArray


class Linear(Stored, tag="linear"):
    coefficients: FloatArray
    intercept: float
    splines: tuple[Spline, ...]


class Bayes(Stored, tag="bayes"):
    means: FloatArray
    variances: FloatArray


class Kernel(Stored, tag="kernel"):
    rows: FloatArray
    coefficients: FloatArray
    gamma: float
    intercept: float


class Neighbours(Stored, tag="neighbours"):
    rows: FloatArray
    votes: FloatArray
    count: int


class Network(Stored, tag="network"):
    hidden: FloatArray
    hidden_bias: FloatArray
    output: FloatArray
    output_bias: float


class Trees(Stored, tag="trees"):
    booster: XGBoostFile
    votes: bool


class SymmetricTrees(Stored, tag="symmetric-trees"):
    booster: CatBoostFile


class BoostedNetwork(Stored, tag="boosted-network"):
    boosters: tuple[SymmetricTrees, ...]
    network: Network


class Hazards(Stored, tag="hazards"):
    times: FloatArray
    before_horizon: int
    periods: IntArray
    splines: tuple[Spline, ...]
    coefficients: FloatArray
    baseline: FloatArray
    events: FloatArray
    changing: IntArray


OneScorer = (
    Linear
    | Hazards
    | Bayes
    | Kernel
    | Neighbours
    | Network
    | Trees
    | SymmetricTrees
    | BoostedNetwork
)


class Screened(Stored, tag="screened"):
    columns: IntArray
    scorer: OneScorer


class Power(Stored, tag="power"):
    lambdas: FloatArray
    shift: FloatArray
    unit: FloatArray
    signed: BoolArray
    low: FloatArray
    high: FloatArray


class Indicators(Stored, tag="indicators"):
    column: int
    codes: IntArray
    shares: FloatArray


class Rungs(Stored, tag="rungs"):
    column: int
    codes: IntArray
    shares: FloatArray


class Departures(Stored, tag="departures"):
    indices: FloatArray
    shifts: FloatArray


class Margin(Stored, tag="margin"):
    column: int
    values: FloatArray
    indicated: bool
    departures: Departures | None = None


class Imputation(Stored, tag="imputation"):
    margins: tuple[Margin, ...]
    mean: FloatArray
    precision: FloatArray


class Preparation(Stored, tag="preparation"):
    numbers: IntArray
    low: FloatArray
    high: FloatArray
    powered: IntArray
    power: Power
    median: FloatArray
    centre: FloatArray
    scale: FloatArray
    distinct: IntArray
    categories: tuple[Indicators | Rungs, ...]
    imputation: Imputation | None = None


class Calibration(Stored, tag="calibration"):
    rule: Literal["single", "average", "soft", "hard", "stack"]
    member_lines: FloatArray
    event_rate: float
    last_line: FloatArray
    regression_share: float = 0.5


class Pipeline(Stored, tag="pipeline"):
    preparation: Preparation
    scorers: tuple[OneScorer | Screened, ...]
    calibration: Calibration


class Uncertainty(Stored, tag="uncertainty"):
    splines: tuple[Spline, ...]
    root: FloatArray | None
    by_risk: tuple[float, float, float]
    replicas: tuple[Pipeline, ...]


class Ranges(Stored, tag="ranges"):
    columns: IntArray
    lows: FloatArray
    highs: FloatArray
    straight: BoolArray


class Division(Stored, tag="division"):
    part: int
    terms: Ranges
    coefficients: FloatArray
    cuts: FloatArray


class FollowUp(Stored, tag="follow-up"):
    divisions: tuple[Division, ...]
    chances: FloatArray


class ThresholdRule(Stored, tag="threshold-rule"):
    kind: Literal["youden", "sensitivity", "specificity", "cost", "fixed"]
    value: float | None


class Recipe(Stored, tag="recipe"):
    transform: str
    lam: float | None
    transform_on: str
    transform_columns: tuple[str, ...]
    clip: float
    encoding: str
    select: str
    features: int
    resample: str
    noise: float
    scaling: float
    mixing: float
    copies: int
    seed: int
    models: tuple[str, ...]
    members: tuple[str, ...]
    settings: tuple[tuple[str, str, bool | int | float], ...]
    tune: bool
    search: str
    folds: int
    repeats: int | None
    holdout: float | None
    split_by: str | None
    threshold: ThresholdRule


class Column(Stored, tag="column"):
    name: str
    kind: Literal["number", "category", "date", "text"]
    role: Literal["predictor", "outcome", "time", "id", "excluded"]
    label: str
    unit: str
    section: str
    reason: str
    lowest: float | None
    highest: float | None
    aliases: tuple[str, ...]
    missing_codes: tuple[float, ...]
    codes: tuple[tuple[str, str], ...]
    bands: tuple[tuple[float, str], ...]
    ordered: bool = False


class Schema(Stored, tag="schema"):
    columns: tuple[Column, ...]
    levels: tuple[tuple[str, ...], ...]


class Outcome(Stored, tag="outcome"):
    column: str
    event: tuple[str, ...]
    time: str | None
    horizon: float | None
    time_unit: str
    label: str
    start: str | None = None
    event_times: tuple[str, ...] = ()
    competing: tuple[str, ...] = ()
    competing_column: str | None = None
    competing_time: str | None = None
    competing_label: str = ""
    case_control: bool = False


class Origin(Stored, tag="origin"):
    name: str
    population: str
    rows: int
    events: int
    event_rate: float
    fingerprint: str


class Statistic(Stored, tag="statistic"):
    estimate: float | None
    lower: float | None
    upper: float | None
    reason: str


class Gap(Stored, tag="gap"):
    first: int
    second: int
    first_edges: FloatArray
    second_edges: FloatArray
    unseen: BoolArray


class Profile(Stored, tag="profile"):
    low: FloatArray
    high: FloatArray
    typical_low: FloatArray
    typical_high: FloatArray
    whole: BoolArray
    weights: FloatArray
    gaps: tuple[Gap, ...]
    ordered: IntArray
    examples: FloatArray


class Join(Stored, tag="join"):
    key: str
    other_key: str
    columns: tuple[str, ...]


class Steps(Stored, tag="steps"):
    joins: tuple[Join, ...] = ()
    derive: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    weight: str | None = None


class Fields(Stored, tag="fields"):
    schema: Schema
    profile: Profile
    counted: int
    steps: Steps


class Model(Stored, tag="model"):
    name: str
    recipe: Recipe
    schema: Schema
    outcome: Outcome
    origin: Origin
    pipeline: Pipeline
    uncertainty: Uncertainty
    background: FloatArray
    threshold: float
    performance: dict[str, Statistic]
    profile: Profile
    hazards: Hazards | None
    follow_up: FollowUp | None
    steps: Steps = msgspec.field(default_factory=Steps)
    raw_fields: Fields | None = None
