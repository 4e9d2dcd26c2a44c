"""What is known about one column of a table."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bccore.files.table import Kind

Role = Literal["predictor", "outcome", "time", "id", "excluded"]
TREATMENT = "Treatment"  # the section that marks a column as one


@dataclass(frozen=True)
class Column:
    """A column's kind and role. Only numbers and categories can be predictors.

    In a frame, a number is float64, a category is a pandas categorical of strings,
    a date is datetime64 and text is a pandas string.
    """

    name: str
    kind: Kind
    role: Role = "predictor"
    label: str = ""
    unit: str = ""
    section: str = ""  # heading under which a form shows the field
    reason: str = ""  # why the column is not a predictor
    lowest: float | None = None  # possible values, where known; not the observed range
    highest: float | None = None
    aliases: tuple[str, ...] = ()  # other names under which a file may hold this column
    missing_codes: tuple[float, ...] = ()  # numbers, such as 999, that stand for "not known"
    codes: tuple[tuple[str, str], ...] = ()  # a category's other spellings: (in a file, as shown)
    bands: tuple[tuple[float, str], ...] = ()  # a banded number: (lower bound, exclusive; as shown)
    ordered: bool = False  # its categories run from low to high, in the frame's order

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def title_with_unit(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def is_treatment(self) -> bool:
        """Who was treated was not chosen at random, so it predicts but explains nothing."""
        return self.section == TREATMENT

    @property
    def makes_subgroups(self) -> bool:
        """The outcome, its time, identifiers and free text do not."""
        return self.role in ("predictor", "excluded") and self.kind != "text"

    def recode(self, values: pd.Series) -> pd.Series:
        """A file's values in this column's own terms, by `missing_codes`, `codes` and `bands`."""
        if self.missing_codes:
            values = values.mask(values.isin(self.missing_codes))
        if not self.codes and not self.bands:
            return values
        shown = {code.casefold(): label for code, label in self.codes}
        values = as_category(values)
        found = [shown.get(label.casefold(), label) for label in values.cat.categories]
        if self.bands:
            bounds, bands = zip(*self.bands, strict=True)
            numbers = np.asarray(pd.to_numeric(found, errors="coerce"), dtype=float)
            found = [
                bands[np.searchsorted(bounds, number) - 1] if number > bounds[0] else label
                for label, number in zip(found, numbers, strict=True)
            ]
        order = pd.Index([label for _, label in self.bands] + found).unique()
        positions = np.append(order.get_indexer(found), -1)[values.cat.codes]
        return pd.Series(pd.Categorical.from_codes(positions, order), values.index)


def as_category(values: pd.Series) -> pd.Series:
    """Any column as a categorical of the labels that occur in it; 1.0 is labelled "1"."""
    values = values.astype("category").cat.remove_unused_categories()
    labels = [
        repr(float(label)).removesuffix(".0") if isinstance(label, float) else str(label)
        for label in values.cat.categories
    ]
    return values.cat.rename_categories(labels)
