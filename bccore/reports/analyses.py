"""The analyses that need no trained model, with no count under five and no rare category."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bccore.analyses.curves import Curves
from bccore.analyses.markers import MarkerTable
from bccore.analyses.ratios import RegressionTable, Term
from bccore.analyses.summary import Analysis, Summary, summarise
from bccore.analyses.tables import WITHHELD
from bccore.analyses.variables import Variable
from bccore.arrays import Bools, Floats
from bccore.data.observed import Observed
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.survival import IncidenceCurve, at_risk, incidence_curve
from bccore.plots.analyses import curves_figure, marker_figure, ratio_figure
from bccore.plots.survival import Line
from bccore.reports.disclosure import FEWEST, finding_text, patients
from bccore.reports.document import Block, Figure, Section, Table, Text
from bccore.reports.small_cells import withheld_rows

_WHY = f"since it could give away a count of fewer than {FEWEST} patients."


def analysis_sections(results: Sequence[Analysis]) -> list[Section]:
    return [Section(summarise(each).title, [*_blocks(each)]) for each in results]


def analysis_points(results: Sequence[Analysis]) -> Iterator[tuple[str, str]]:
    """What each found, for the report's summary."""
    for whole in results:
        if shown := _safe(whole):
            told = _told(whole, shown)
            yield f"{told.title}.", told.sentence


def _told(whole: Analysis, shown: Analysis) -> Summary:
    """The test of curves is of all their groups, shown or not."""
    return summarise(whole if isinstance(whole, Curves) else shown)


def _blocks(whole: Analysis) -> Iterator[Block]:
    result = _safe(whole)
    if result is None:
        yield Text(f"This is withheld, {_WHY}")
        return
    summary, told = summarise(result), _told(whole, result)
    yield Text(told.sentence)
    for finding in result.data.findings:
        if finding.code == "overruled":
            yield Text(finding_text(finding), "alert")
    hidden = len(summary.frame) < len(summarise(whole).frame)
    hidden |= bool((summary.frame == WITHHELD).any(axis=None))
    notes = [*told.notes, *[f"Some of the table is withheld, {_WHY}"] * hidden]
    if hidden and isinstance(whole, Curves):
        notes.append(
            f"It shows {len(summary.frame)} of the {len(whole.rows)} groups that were tested. "
            "Merge a tiny group with another, or leave it out, to see the rest."
        )
    yield Table(summary.title, summary.frame, " ".join(notes))
    if isinstance(result, RegressionTable):
        yield Figure(f"Adjusted {result.ratio.lower()}s", ratio_figure(result))
    elif isinstance(result, MarkerTable):
        yield Figure("AUC of each marker", marker_figure(result))
    elif isinstance(result, Curves):
        groups = result.groups.items()
        lines = [Line(n, _coarse(g), partial(_at_risk, g), stepped=False) for n, g in groups]
        note = (
            f"Each curve joins points that are {FEWEST} or more events apart, and ends while "
            f"{FEWEST} or more are at risk. A dash is a number that is withheld, {_WHY}"
        )
        yield Figure(summary.title, curves_figure(result, lines), note)


def _safe(result: Analysis) -> Analysis | None:
    observed = result.data.observed
    if isinstance(result, RegressionTable):
        each = (_safe_terms(v, result.terms_of(v), observed) for v in result.variables)
        terms = tuple(term for own in each for term in own)
        return replace(result, terms=terms) if terms else None
    if isinstance(result, MarkerTable):
        markers = {
            name: marker
            for name, marker in result.markers.items()
            if min(marker.positives, marker.negatives) >= FEWEST
        }
        return replace(result, markers=markers) if markers else None
    if isinstance(result, Curves):
        members = [np.isin(np.arange(len(observed)), rows) for rows in result.rows.values()]
        pairs = zip(result.rows.items(), _small(observed, members), strict=True)
        rows = dict(item for item, small in pairs if not small)
        return replace(result, rows=rows) if rows else None
    return result


def _small(observed: Observed, groups: Sequence[Bools]) -> Bools:
    """The groups with few patients, or with a small cell by outcome, and their complement."""
    sides = observed.event, ~observed.event
    counts = np.array([[patients(observed, rows & side) for side in sides] for rows in groups])
    return withheld_rows(counts) | (counts.sum(axis=1) < FEWEST)


def _safe_terms(variable: Variable, terms: Sequence[Term], observed: Observed) -> list[Term]:
    """A rare level goes. A crude ratio follows from four cells, so it goes if one is small."""
    values = np.unique(variable.values[~variable.missing])
    if variable.step and len(values) > 2:
        return list(terms)
    members = [variable.values == value for value in values]
    small, rare = _small(observed, members), [patients(observed, m) < FEWEST for m in members]
    reference, compared = variable.reference, variable.compared or [1]
    crude = Statistic(None, reason=WITHHELD)
    return [
        replace(term, crude=crude, crude_p=None) if small[level] or small[reference] else term
        for term, level in zip(terms, compared, strict=True)
        if not (rare[level] or rare[reference])
    ]


def _coarse(group: Observed) -> IncidenceCurve:
    """The curve at round times, between which there are several events or none."""
    assert group.time is not None
    curve, events = incidence_curve(group), np.sort(group.time[group.event])
    end = np.sort(group.time)[-FEWEST]
    step = 10.0 ** np.floor(np.log10(max(end, 1e-9) / 30))
    times = np.arange(int(end / step) + 1) * step
    at = np.append(0, np.searchsorted(curve.times, times[1:], side="right") - 1)
    kept, last = [0], 0
    for position, count in enumerate(np.searchsorted(events, curve.times[at[1:]], "right"), 1):
        if not 0 < count - last < FEWEST:
            kept.append(position)
            last = count
    at = at[kept]
    return IncidenceCurve(times[kept], curve.risk[at], curve.lower[at], curve.upper[at])


def _at_risk(group: Observed, times: Floats) -> list[str]:
    """Neither a number nor its difference from the last one shown is between 1 and 4."""
    shown, last = [], len(group)
    for count in at_risk(group, times).tolist():
        safe = not (0 < count < FEWEST or 0 < last - count < FEWEST)
        shown.append(f"{count:,}" if safe else "–")
        last = count if safe else last
    return shown
