"""A model's steps, replayed on new patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bccore.arrays import Floats
from bccore.data.steps.formula import parse
from bccore.data.steps.plan import Steps
from bccore.data.steps.terms import Term
from bccore.errors import Finding
from bccore.patients.encoding import Flag, encode_category
from bccore.preparation.schema import Schema


def replay(steps: Steps, fields: Schema, raw: Floats) -> dict[str, Term]:
    """The fields that formulas use, and the columns that they make, for encoded rows."""
    terms = {}
    for name in steps.sources([*steps.made.values(), *map(parse, steps.where)], fields.names):
        if name not in steps.made:
            at = fields.names.index(name)
            column = fields.columns[at]
            values = fields.take(np.array([at])).decode(raw[:, [at]])[name]
            if column.kind == "date":
                values = pd.Timestamp(0).as_unit("s") + pd.to_timedelta(values, "D")
            terms[name] = Term(column, values)
    return steps.with_made(terms, len(raw))


def model_rows(schema: Schema, fields: Schema, raw: Floats, terms: dict[str, Term]) -> Floats:
    """The rows as the model takes them, encoded by its `schema`."""
    x = np.empty((len(raw), len(schema.columns)), order="F")
    positions = {name: at for at, name in enumerate(fields.names)}
    for at, (column, levels) in enumerate(zip(schema.columns, schema.levels, strict=True)):
        if (term := terms.get(column.name)) is None:
            x[:, at] = raw[:, positions[column.name]]
        elif column.kind == "category":
            x[:, at] = encode_category(column, levels, term.labels.astype("str"))[0]
        else:
            x[:, at] = np.where(np.isin(term.numbers, column.missing_codes), np.nan, term.numbers)
    return x


def on_steps(steps: Steps, terms: dict[str, Term], rows: int) -> Iterator[Flag]:
    """Patients outside the chosen group, and formulas that have no answer for them."""
    for text, met in steps.conditions(terms, rows).items():
        group = f"the group that the model was built on ({text})"
        message = f"This patient is outside {group}, so the risk may be far off."
        yield Finding("outside-group", "warning", None, message), np.flatnonzero(met == 0)
        message = f"It is not known whether this patient is in {group}."
        yield Finding("group-unknown", "warning", None, message), np.flatnonzero(np.isnan(met))
    for name, formula in steps.made.items():
        known = [terms[source].values.notna() for source in steps.sources([formula], terms)]
        lost = terms[name].values.isna() & np.all(known, axis=0)
        message = f"{terms[name].column.title} cannot be worked out, and counts as unknown."
        yield Finding("no-answer", "warning", name, message), np.flatnonzero(lost)
