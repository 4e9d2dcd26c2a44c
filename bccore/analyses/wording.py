"""What each analysis found, in a sentence, and how it was done, in notes fit for a paper."""

from collections.abc import Iterable, Iterator

from bccore.analyses.added_value import AddedValue
from bccore.analyses.curves import Curves
from bccore.analyses.inference import Test
from bccore.analyses.markers import MarkerTable
from bccore.analyses.ratios import RegressionTable
from bccore.analyses.tables import FIRTH_MARK, show_change, show_cutoff
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.evaluation.influence import Sampling
from bccore.evaluation.wording import show
from bccore.models.recipe import Recipe
from bccore.phrases import joined

_SIGNIFICANT = 0.05
_EVENTS_A_TERM = 10


def show_test(test: Test) -> str:
    return f"{test.method} test: χ² = {test.statistic:.1f}, df = {test.df}, {_p(test.p)}"


def _p(p: float) -> str:
    return "p < 0.000001" if p < 1e-6 else f"p = {p:.2g}" if p >= 1e-4 else f"p = {p:.6f}"


def regression_sentence(table: RegressionTable) -> str:
    event, p_values = table.data.outcome.event_name, {}
    for variable in table.variables:
        for term in table.terms_of(variable):
            p = term.overall_p if variable.contrasts[1:] else term.p
            if p is not None and p < _SIGNIFICANT:
                p_values[variable.column] = p
    held = _titles(each.column for each in table.adjusting) or "the other columns"
    opening = f"With {held} held fixed" if table.adjusting or table.variables[1:] else "On its own"
    if not p_values:
        return f"{opening}, no column is measurably associated with {event}."
    found = _titles(sorted(p_values, key=p_values.__getitem__), most=6)
    verb = "are" if len(p_values) > 1 else "is"
    return f"{opening}, {found} {verb} associated with {event} (p < 0.05)."


def regression_notes(table: RegressionTable) -> Iterator[str]:
    data, observed = table.data, table.data.observed
    events = int(observed.event.sum())
    adjusted = _titles(each.column for each in table.adjusting) or "all the other columns"
    yield (
        f"{table.ratio}s with 95% Wald intervals, from {_regression(data)} of {len(data):,} rows "
        f"with {events:,} events, adjusted for {adjusted}. Numbers enter as straight lines."
    )
    if observed.time is not None:
        yield "A hazard ratio that changes with time is averaged over the follow-up."
    if Sampling(observed).patients is not None:
        yield "Intervals and tests use a sandwich variance, since patients have several rows."
    if any(term.overall_p is not None for term in table.terms):
        yield (
            "The overall p tests all of a column's levels together: by likelihood ratio, or by "
            "Wald's test where values are imputed or patients repeat."
        )
    if table.imputations:
        yield _imputation(data, table.imputations, "Rubin's rules")
        yield f"The last column is adjusted too, and imputes nothing: {_complete(table.complete)}."
    if any(term.firth for term in table.terms):
        yield (
            f"{FIRTH_MARK} Some values are found with only one outcome, so the ordinary fit is "
            "infinite. Every ratio of such a model has Firth's correction and a profile-likelihood "
            "interval."
        )
    if table.redundant:
        yield (
            f"Left out of the adjusted model: {_titles(each.column for each in table.redundant)}, "
            "which other columns determine in whole or in part."
        )
    rarer = events if observed.time is not None else observed.smaller_class
    if rarer < _EVENTS_A_TERM * table.largest:
        yield (
            f"With {table.largest} terms for {rarer:,} "
            f"{'events' if rarer == events else 'rows without the event'}, the adjusted ratios "
            "are unstable, and tend to lie too far from 1. Fewer columns would steady them."
        )
    yield (
        "The ratios describe associations, not causes, and no p-value is corrected for their "
        "number. A prediction model's ratios differ, because they are shrunk towards 1."
    )


def added_value_sentence(result: AddedValue) -> str:
    added, test, change = _titles(result.added), result.test, result.changes["auc"]
    base = f"{len(result.base):,} other columns" if result.base[3:] else _titles(result.base)
    if test is None:
        fit = f"Adding {added} cannot be tested: the base columns already determine it."
    else:
        fit = f"Adding {added} to {base} {_verdict(test, result.bent_test)}."
    if change.lower is None or change.upper is None:
        return fit
    meaning = "a gain" if change.lower > 0 else "a loss" if change.upper < 0 else ""
    meaning = f"{meaning} beyond chance" if meaning else "which chance could explain"
    return f"{fit} In held-out patients the AUC changes by {show_change(change)}, {meaning}."


def _verdict(straight: Test, bent: Test | None) -> str:
    improves = straight.p < _SIGNIFICANT
    verdict = f"{'improves' if improves else 'does not measurably improve'} the fit"
    if bent is None:
        return f"{verdict} ({show_test(straight)})"
    if improves == (bent.p < _SIGNIFICANT):
        curved = f"{_p(bent.p)} with the base's numbers free to bend"
        return f"{verdict} ({show_test(straight)}; {curved})"
    return (
        f"{'does not measurably improve' if improves else 'improves'} the fit once the base's "
        f"numbers are free to bend ({_p(bent.p)}), though it {'does' if improves else 'does not'} "
        f"while they are straight lines ({show_test(straight)})"
    )


def added_value_notes(result: AddedValue) -> Iterator[str]:
    data, run = result.data, result.run
    yield f"The base is {_titles(result.base)}."
    yield (
        f"The test compares two fits of {_regression(data)} to all rows, in which numbers enter as "
        "straight lines. It says whether the additions carry information, and is more sensitive "
        "than a change in AUC, which says how much they help."
    )
    if result.bent_test:
        yield (
            "An addition can pass that test just by standing in for a curve in a base column. So "
            "it is repeated with restricted cubic splines for the base's numbers, which gives the "
            f"verdict ({show_test(result.bent_test)})."
        )
    elif any(each.kind == "number" and data.frame[each.name].nunique() > 2 for each in result.base):
        yield (
            "The base's numbers could not be given splines, which need more events or more varied "
            "values. An addition can pass the test just by standing in for a curve in one of them."
        )
    if result.imputations:
        yield _imputation(data, result.imputations, "Meng and Rubin's method")
        yield "A pooled test takes its p from an F distribution, a little above that of its χ²."
        if result.complete_test:
            alone = show_test(result.complete_test)
            yield f"With nothing imputed, {_complete(result.complete)} ({alone})."
    yield (
        f"The held-out measures are for {data.outcome.title}, with 95% intervals. They come from "
        f"the prediction model ({run.results[run.recipe.models[0]].title}), with and without the "
        f"additions, on the same folds of {run.recipe.design_summary}."
    )
    if data.outcome.case_control:
        yield (
            "This study chose its share of cases, so the Brier score and net benefit hold for that "
            "share alone, and not for a clinic."
        )


def marker_sentence(table: MarkerTable) -> str:
    best = next(iter(table.markers.values()))
    rates = [best[name].estimate for name in ("sensitivity", "specificity")]
    sentence = (
        f"{best.column.title} has {'the highest' if len(table.markers) > 1 else 'an'} AUC for "
        f"{table.data.outcome.title}: {show(best['auc'], 'auc')}."
    )
    if None in rates:
        return sentence
    return (
        f"{sentence} It is positive if {show_cutoff(best)}. In held-out patients, a cut-off chosen "
        f"this way has a sensitivity of {rates[0]:.0%} and a specificity of {rates[1]:.0%}."
    )


def marker_notes(table: MarkerTable) -> Iterator[str]:
    data = table.data
    yield (
        "The AUC, the direction and the cut-off use all rows that have a value. The cut-off "
        f"{_rule(table.recipe)}. The other figures come from {table.recipe.design_summary}, in "
        "which the direction and the cut-off are chosen again without each fold. Brackets hold "
        "95% intervals. LR is the likelihood ratio, and DOR the diagnostic odds ratio."
    )
    if not data.observed.known.all():
        yield "Censoring weights stand in for the patients who were lost before the horizon."
    for marker in table.markers.values():
        if unjudged := int(data.frame[marker.column.name].count()) - marker.rows:
            yield (
                f"For {_titles([marker.column])}, {unjudged:,} rows are set aside, because hardly "
                "anyone with such a value was followed to the horizon."
            )
    yield "No AUC is below 0.5, because the direction is chosen."
    if len(table.markers) > 1:
        yield "The best of many markers tends to do less well in another study."
    for why in dict.fromkeys(table.skipped.values()):
        left_out = (data.column(name) for name, own in table.skipped.items() if own == why)
        yield f"Left out: {_titles(left_out, most=6)}. {why}"


def curves_sentence(curves: Curves) -> str:
    if curves.test is None:
        return "The groups cannot be compared: no event came while two of them were followed."
    verb = "differ" if curves.test.p < _SIGNIFICANT else "do not measurably differ"
    event = curves.data.outcome.event_name
    return f"The curves of {event} {verb} by {curves.title} ({show_test(curves.test)})."


def curves_notes(curves: Curves) -> Iterator[str]:
    outcome = curves.data.outcome
    if curves.data.observed.competes.any():
        yield (
            f"Since {_competitor(curves.data)} rules out {outcome.event_name}, the curves are "
            "cumulative incidences (Aalen–Johansen). Gray's test compares them over all follow-up."
        )
        if curves.log_rank:
            yield f"The cause-specific hazards are another question ({show_test(curves.log_rank)})."
    else:
        yield "The curves are Kaplan–Meier's. The log-rank test compares them over all follow-up."
    yield "Brackets, and any bands, are 95% intervals. Nothing is adjusted for other columns."
    if Sampling(curves.data.observed).patients is not None:
        yield "A patient with several rows counts once, by her first."
    if curves.unrecorded:
        yield f"Patients with no value are left out: {curves.unrecorded:,}."


def _titles(columns: Iterable[Column], most: int = 30) -> str:
    titles = [column.title for column in columns]
    # A title such as "Radius, mean" would read as two.
    return joined([f"“{each}”" if "," in each else each for each in titles], most=most)


def _regression(data: Dataset) -> str:
    if data.observed.time is None:
        return "an unpenalised logistic regression"
    kind = "cause-specific Cox" if data.observed.competes.any() else "Cox"
    censors = f", censored at {_competitor(data)}" * bool(data.observed.competes.any())
    return f"an unpenalised {kind} regression (all follow-up{censors}, Efron's ties)"


def _competitor(data: Dataset) -> str:
    return data.outcome.competing_label or "a competing event"


def _imputation(data: Dataset, count: int, pooling: str) -> str:
    outcome = "outcome" if data.observed.time is None else "event and its Nelson–Aalen hazard"
    return (
        f"Missing values are imputed {count} times by chained equations, from the other columns "
        f"and the {outcome}, and the results pooled by {pooling}. This assumes that they are "
        "missing at random."
    )


def _complete(rows: int) -> str:
    return f"{rows:,} rows have every value" if rows >= 5 else "hardly a row has every value"


def _rule(recipe: Recipe) -> str:
    rule = recipe.threshold
    if rule.value is None:
        return "maximises Youden's index"
    return f"gives a {rule.kind} of at least {100 * rule.value:g}%"
