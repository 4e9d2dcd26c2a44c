"""An empty table of patients, which says what each of a model's columns takes."""

import pandas as pd

from bccore.models.model import Model
from bccore.patients.reading import match_columns
from bccore.patients.scoring import show_range


def empty_table(model: Model) -> pd.DataFrame:
    """Headed as the form is, with units, wherever such a heading is read back as its column."""
    columns = model.fields.schema.columns
    found = match_columns([column.title_with_unit for column in columns], columns)
    headings = [
        column.title_with_unit if found.get(column.name) == column.title_with_unit else column.name
        for column in columns
    ]
    return pd.DataFrame(columns=[*dict.fromkeys(["Record number", *headings])])


def allowed_values(model: Model) -> pd.DataFrame:
    schema, profile, rows = model.fields.schema, model.fields.profile, []
    for at, (column, levels) in enumerate(zip(schema.columns, schema.levels, strict=True)):
        if column.kind == "date":
            takes = "A date, such as 2020-12-31"
        elif levels:
            takes = "One of: " + "; ".join(levels) + "; or the measurement" * bool(column.bands)
        else:
            takes = f"A number. Seen in training: {show_range(profile.low[at], profile.high[at])}"
        rows.append((column.title, column.unit, takes))
    return pd.DataFrame(rows, columns=["Column", "Unit", "Allowed values"])
