"""Made-up patients: an example, and one patient with some of their values changed."""

from dataclasses import dataclass

import numpy as np

from bccore.arrays import Floats
from bccore.data.columns import Column
from bccore.models.model import Model
from bccore.patients.scoring import Scored, Values, score_rows

CURVE_POINTS = 60
MOST_WEIGHED = 6


@dataclass(frozen=True, eq=False)
class WhatIf:
    column: int
    value: float  # the patient's own, encoded
    risk: float  # the patient's own
    scored: Scored  # a row for each value tried, in order

    @property
    def tried(self) -> Floats:
        return self.scored.raw[:, self.column]


def variable_fields(model: Model) -> list[int]:
    """Those that What if may change, the weightiest first. Never a treatment."""
    fields = model.fields
    return [at for at in fields.variable if not fields.schema.columns[at].is_treatment]


def what_if(model: Model, row: Floats, column: int) -> WhatIf:
    """An individual conditional expectation curve (Goldstein et al. 2015) for a row of fields.

    The columns that are made from the field change with it.
    """
    profile, value = model.fields.profile, row[column]
    if levels := model.fields.schema.levels[column]:
        tried = np.arange(len(levels), dtype=float)
    else:
        spans = (profile.low, profile.high), (profile.typical_low, profile.typical_high)
        tried = np.ravel([np.linspace(a[column], b[column], CURVE_POINTS // 2) for a, b in spans])
        tried = np.append(tried.round() if profile.whole[column] else tried, value)
        tried = np.unique(tried[~np.isnan(tried)])
    x = np.tile(row, (len(tried), 1))
    x[:, column] = tried
    return WhatIf(column, value, float(score_rows(model, row[None]).risk[0]), score_rows(model, x))


def unknown_range(model: Model, row: Floats) -> tuple[float, float]:
    """The central 90% of an encoded row's risks over the likely values of its unknowns."""
    low, high = np.quantile(model.pipeline.risk(_likely(model, row)), [0.05, 0.95])
    own = model.pipeline.risk(row[None])[0]
    return float(min(low, own)), float(max(high, own))


def worth_finding_out(model: Model, row: Floats) -> int | None:
    """The unknown column whose value would move an encoded row's risk the most, if any would."""
    unknown = np.flatnonzero(np.isnan(row))
    unknown = unknown[np.argsort(-model.profile.weights[unknown], kind="stable")[:MOST_WEIGHED]]
    likely = _likely(model, row)
    # Finding one out also tells of the others, so they are left to be inferred again.
    told = np.tile(row, (len(unknown), len(likely), 1))
    told[np.arange(len(unknown)), :, unknown] = likely[:, unknown].T
    spread = model.pipeline.risk(told.reshape(-1, len(row))).reshape(-1, len(likely)).std(axis=1)
    return int(unknown[spread.argmax()]) if spread.max(initial=0) > 1e-9 else None


def unknown_fields_behind(scored: Scored, column: int) -> list[Column]:
    """What to ask of the first patient, in order to know one of the model's columns."""
    fields, wanted = scored.model.fields, scored.model.schema.columns[column]
    if (formula := fields.steps.made.get(wanted.name)) is None:
        return [wanted]
    sources = fields.steps.sources([formula], fields.schema.names)
    pairs = zip(fields.schema.columns, scored.raw[0], strict=True)
    unknown = [field for field, value in pairs if field.name in sources and np.isnan(value)]
    return unknown or [wanted]


def _likely(model: Model, row: Floats) -> Floats:
    """The row under each draw. What the model cannot infer comes from its background."""
    drawn = next((rows[:, 0] for _, rows in model.pipeline.preparation.draws(row[None])), row[None])
    drawn = np.resize(drawn, model.background.shape)
    return np.where(np.isnan(drawn), model.background, drawn)


def example_patient(model: Model) -> Values:
    """A synthetic row that raises no flag, with a risk far enough from average to have reasons."""
    scored, rate = score_rows(model, model.fields.profile.examples), model.origin.event_rate
    wanted = min(2 * rate, (1 + rate) / 2)
    unfit = np.nan_to_num(np.abs(scored.risk - wanted), nan=9) + scored.warned
    row = scored.patients.values.iloc[int(unfit.argmin())]
    return row.astype(object).where(row.notna(), None).to_dict()
