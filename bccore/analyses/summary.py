"""Any analysis as every interface shows it: a sentence, a table and notes."""

from dataclasses import dataclass

import pandas as pd

from bccore.analyses import tables, wording
from bccore.analyses.added_value import AddedValue
from bccore.analyses.curves import Curves
from bccore.analyses.markers import MarkerTable
from bccore.analyses.ratios import RegressionTable
from bccore.phrases import joined

Analysis = RegressionTable | AddedValue | MarkerTable | Curves


@dataclass(frozen=True, eq=False)
class Summary:
    title: str
    sentence: str
    frame: pd.DataFrame
    notes: list[str]


def summarise(result: Analysis) -> Summary:
    if isinstance(result, RegressionTable):
        return Summary(
            f"Crude and adjusted {result.ratio.lower()}s",
            wording.regression_sentence(result),
            tables.regression_frame(result),
            [*wording.regression_notes(result)],
        )
    if isinstance(result, AddedValue):
        return Summary(
            f"Added value of {joined((column.title for column in result.added), most=3)}",
            wording.added_value_sentence(result),
            tables.added_value_frame(result),
            [*wording.added_value_notes(result)],
        )
    if isinstance(result, MarkerTable):
        return Summary(
            "Single markers",
            wording.marker_sentence(result),
            tables.marker_frame(result),
            [*wording.marker_notes(result)],
        )
    return Summary(
        f"Curves by {result.title}",
        wording.curves_sentence(result),
        tables.curves_frame(result),
        [*wording.curves_notes(result)],
    )
