"""Each analysis as a table of text, for the browser, the command line and the report."""

import numpy as np
import pandas as pd

from bccore.analyses.added_value import MEASURES, AddedValue
from bccore.analyses.curves import Curves
from bccore.analyses.markers import HELD_OUT, Marker, MarkerTable
from bccore.analyses.ratios import RegressionTable, Term
from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.survival import observed_risk
from bccore.evaluation.wording import UNDEFINED, show, show_p, show_rate

FIRTH_MARK = "†"
WITHHELD = "withheld"  # the reason of a ratio that a report may not show
_SHORT_LABELS = {"lr_pos": "LR+", "lr_neg": "LR−"}


def show_ratio(ratio: Statistic) -> str:
    """As "1.52 (1.20 to 1.93)". Close to 1 it has more digits, and far from it none to spare."""
    if ratio.estimate is None or ratio.lower is None or ratio.upper is None:
        return WITHHELD if ratio.reason == WITHHELD else UNDEFINED
    digits = int(np.clip(1 - np.log10(max(ratio.upper - ratio.lower, 1e-9) / 3), 2, 5))

    def figure(value: float) -> str:
        if not 0.001 <= value <= 1000:
            return "< 0.001" if value < 1 else "> 1,000"
        return f"{value:.{3 if value < 0.1 else digits if value < 10 else 1 * (value < 100)}f}"

    return f"{figure(ratio.estimate)} ({figure(ratio.lower)} to {figure(ratio.upper)})"


def regression_frame(table: RegressionTable) -> pd.DataFrame:
    """A row for each term. A column's name and its overall p stand on its first row."""

    def whole(which: str) -> str:
        """The mark of Firth's correction goes in the heading where every ratio below has it."""
        given = [term for term in table.terms if getattr(term, which).estimate is not None]
        return FIRTH_MARK * (len(given) > 1 and all(which in term.firth for term in given))

    def cell(term: Term, which: str) -> str:
        mark = FIRTH_MARK * (which in term.firth and not whole(which))
        return show_ratio(getattr(term, which)).replace(" (", f"{mark} (")

    short = "".join(word[0] for word in table.ratio.upper().split())
    frame = pd.DataFrame(
        {
            "Column": "" if at else variable.column.title,
            "Contrast": term.contrast,
            f"Crude {short}{whole('crude')}": cell(term, "crude"),
            "Crude p": "" if term.crude_p is None else show_p(term.crude_p),
            f"Adjusted {short}{whole('adjusted')}": cell(term, "adjusted"),
            "p": "" if term.p is None else show_p(term.p),
            "Overall p": "" if at or term.overall_p is None else show_p(term.overall_p),
            f"Complete cases{whole('complete_cases')}": cell(term, "complete_cases")
            * bool(table.imputations),
        }
        for variable in table.variables
        for at, term in enumerate(table.terms_of(variable))
    )
    return frame.loc[:, (frame != "").any()]


def added_value_frame(result: AddedValue) -> pd.DataFrame:
    labels = {
        "auc": "AUC (higher is better)",
        "brier": "Brier score (lower is better)",
        "net_benefit": f"Net benefit at {100 * result.after.threshold:g}% (higher is better)",
    }
    return pd.DataFrame(
        {
            "Held-out measure": labels[name],
            "Base": show(result.before[name], name),
            "With the additions": show(result.after[name], name),
            "Change": show_change(result.changes[name]),
        }
        for name in MEASURES
    )


def show_change(change: Statistic) -> str:
    if change.estimate is None:
        return UNDEFINED
    limits = "" if change.lower is None else f" ({change.lower:+z.4f} to {change.upper:+z.4f})"
    return f"{change.estimate:+z.4f}{limits}"


def show_cutoff(marker: Marker) -> str:
    if isinstance(marker.cutoff, str):
        return f"{marker.cutoff} or {marker.direction}" if marker.levels[1:] else marker.cutoff
    sign = "≥" if marker.direction == "higher" else "≤"
    figure = np.format_float_positional(marker.cutoff, trim="-")
    return f"{sign} {figure} {marker.column.unit}".strip()


def marker_frame(table: MarkerTable) -> pd.DataFrame:
    names = {name: _SHORT_LABELS.get(name, METRICS[name].label) for name in ("auc", *HELD_OUT)}
    frame = pd.DataFrame(
        {
            "Marker": marker.column.title,
            "Rows": f"{marker.rows:,}",
            "Positive if": show_cutoff(marker),
            **{label: show(marker[name], name) for name, label in names.items()},
        }
        for marker in table.markers.values()
    )
    return frame.drop(columns="Rows") if set(frame["Rows"]) == {f"{len(table.data):,}"} else frame


def curves_frame(curves: Curves) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": name,
            "Patients": f"{len(group):,}",
            "Events in all follow-up": f"{group.event.sum():,}",
            f"Risk of {curves.data.outcome.title}": show_rate(observed_risk(group)),
        }
        for name, group in curves.groups.items()
    )
