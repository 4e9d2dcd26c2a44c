"""Results as plain-text sentences, shared by the browser, the command line and the report.

`event` is a noun such as `Outcome.title`: "death within 5 years".
"""

from collections.abc import Mapping, Sequence

import numpy as np

from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.curves import DecisionCurve
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.subgroups import Subgroup, auc_heterogeneity
from bccore.evaluation.survival import RiskGroup
from bccore.evaluation.thresholds import ThresholdRule
from bccore.phrases import joined

UNDEFINED = "undefined"
RANKING = (
    "Models are in order of Brier score, the mean squared error of their risks: lowest is best."
)
WITHIN_FOLDS = (
    "The AUC pairs patients within each fold and the curve pools the folds, so its area can differ."
)
_SIGNIFICANT = 0.05
_BACKWARDS = (
    "the score runs backwards, with higher values for those who do not have the event. Check that "
    "it is the chance of this event, and not of its opposite."
)


def show(statistic: Statistic, name: str) -> str:
    """As "0.742 (0.718 to 0.766)", or "undefined", in the style of the metric `name`."""
    if statistic.estimate is None:
        return UNDEFINED
    estimate, interval = METRICS[name].format(statistic.estimate), show_interval(statistic, name)
    return f"{estimate} ({interval})" if interval else estimate


def show_interval(statistic: Statistic, name: str) -> str:
    if statistic.lower is None or statistic.upper is None:
        return ""
    return f"{METRICS[name].format(statistic.lower)} to {METRICS[name].format(statistic.upper)}"


def show_rate(statistic: Statistic) -> str:
    """Any share of patients, as "12.1% (11.1% to 13.2%)"."""
    return show(statistic, "sensitivity")


def show_p(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "< 0.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def p_phrase(p: float | None) -> str:
    return f"p {'' if p is None or p < 0.001 else '= '}{show_p(p)}"


def show_risk(risk: float) -> str:
    return f"{risk:.{1 if risk >= 0.001 or risk == 0 else 3}%}"


def auc_sentence(metrics: Metrics, event: str = "the event") -> str:
    auc = metrics["auc"]
    if auc.estimate is None:
        return f"The AUC is undefined. {auc.reason}"
    times = f"{auc.estimate * 100:.{1 if 0.99 < auc.estimate < 1 else 0}f}"
    if times == "100.0":
        times = "nearly 100"
    limits = show_interval(auc, "auc")
    sentence = (
        f"Take two patients, one with and one without the outcome ({event}): the first gets the "
        f"higher risk {times} times in 100. The AUC is {auc.estimate:.3f}"
        + (f" (95% interval {limits})." if limits else ".")
    )
    if auc.lower is not None and auc.upper is not None and auc.lower <= 0.5:
        if auc.upper < 0.5:
            return f"{sentence} That is worse than a coin toss: {_BACKWARDS}"
        return f"{sentence} That is not measurably better than a coin toss."
    return sentence


def calibration_sentence(metrics: Metrics) -> str:
    ratio, slope = metrics["oe_ratio"], metrics["calibration_slope"]
    if ratio.estimate is None:
        return f"Calibration cannot be judged. {ratio.reason}"
    level = _verdict(
        ratio,
        (0.8, 1.25),
        "so the risks are too high overall",
        "so the risks are too low overall",
        "so the risks are about right overall",
        "a gap that chance could explain with this few events",
    )
    overall = (
        f"The mean predicted risk is {show_risk(float(metrics.risks.mean()))} and the observed "
        f"rate is {show_risk(metrics.observed.event_rate)}, {level}."
    )
    if slope.estimate is None:
        return f"{overall} The calibration slope is undefined. {slope.reason}"
    opening = f"{overall} The calibration slope is {show(slope, 'calibration_slope')}:"
    if slope.upper is not None and slope.upper < 0:
        return f"{opening} {_BACKWARDS}"
    if slope.estimate <= 0:
        return f"{opening} higher risks did not go with more events."
    spread = _verdict(
        slope,
        (0.67, 1.5),
        "the risks are too extreme, with high ones too high and low ones too low",
        "the risks are too cautious, with high ones too low and low ones too high",
        "the risks are neither measurably too extreme nor too cautious",
        "too uncertain to say whether the risks are too extreme or too cautious",
    )
    return f"{opening} {spread}."


def _verdict(
    statistic: Statistic, close: tuple[float, float], below: str, above: str, near: str, unsure: str
) -> str:
    """Agreement with 1 is claimed only when the whole interval is `close` to it."""
    if statistic.lower is None or statistic.upper is None:
        return unsure
    if statistic.upper < 1:
        return below
    if statistic.lower > 1:
        return above
    return near if close[0] <= statistic.lower and statistic.upper <= close[1] else unsure


def per_thousand(metrics: Metrics) -> tuple[int, int, int, int]:
    """tp, fn, fp and tn among 1,000 patients, rounded so that they add up."""
    cells = metrics.confusion.cells.mean(axis=0)
    tp, fn, fp, tn = np.diff(np.round(1000 * cells.cumsum() / cells.sum()), prepend=0)
    return int(tp), int(fn), int(fp), int(tn)


def thousand_sentence(metrics: Metrics, event: str = "the event") -> str:
    if metrics["accuracy"].estimate is None:
        return metrics["accuracy"].reason
    tp, fn, fp, tn = per_thousand(metrics)
    cut = exact_threshold(metrics)
    whom = f"with a risk of {cut} or more" if cut else "whose risk reaches the threshold"
    sentence = (
        f"Out of 1,000 patients like these, {tp + fn:,} have the outcome ({event}). Flagging "
        f"those {whom} finds {tp:,} of them and misses {fn:,}. Of the other {fp + tn:,}, it "
        f"wrongly flags {fp:,} and clears {tn:,}."
    )
    if cut:
        return sentence
    low, high = (show_risk(float(end(metrics.thresholds))) for end in (np.min, np.max))
    return (
        f"{sentence} Each fold has its own threshold, from {low} to {high}, so a count at their "
        f"mean of {show_risk(metrics.threshold)} would differ."
    )


def exact_threshold(metrics: Metrics) -> str | None:
    """With as many decimals as it takes to flag the same patients. None where the folds' own
    thresholds flag others than their mean does.
    """
    flagged, percent = metrics.confusion.positive, 100 * metrics.threshold
    for digits in range(1, 16 if np.ptp(metrics.thresholds) == 0 else 2):
        for near in (percent, percent - 0.5 / 10**digits, percent + 0.5 / 10**digits):
            text = f"{near:z.{digits}f}"
            if np.array_equal(metrics.risks >= float(f"{text}e-2"), flagged):
                return f"{text}%"
    return None if np.ptp(metrics.thresholds) else show_risk(metrics.threshold)


def rule_phrase(rule: ThresholdRule) -> str:
    """Completes "The threshold is ..."."""
    value = rule.value or 0.0
    typed = f"{100 * value:.10g}%"
    return {
        "youden": "the best balance of sensitivity and specificity (Youden's index)",
        "sensitivity": f"the highest that gives a sensitivity of {typed}",
        "specificity": f"the lowest that gives a specificity of {typed}",
        "cost": f"the risk at which one miss is as bad as {value:g} false alarms",
        "fixed": f"fixed at {show_risk(value) if round(value, 3) == value else typed}",
    }[rule.kind]


def difference_sentence(a: str, b: str, difference: Statistic, p: float | None) -> str:
    """What a paired difference in AUC, a minus b, shows. Adjust `p` if there are several."""
    if difference.estimate is None or p is None:
        return f"{a} and {b} cannot be compared by a test. {difference.reason}"
    figures = f"the difference in AUC is {show(difference, 'auc')}, {p_phrase(p)}"
    if p >= _SIGNIFICANT:
        return f"{a} and {b} do not differ measurably: {figures}."
    verdict = "better" if difference.estimate > 0 else "worse"
    return f"{a} ranks patients {verdict} than {b}: {figures}."


def differences_sentence(a: str, pairs: Mapping[str, Paired]) -> str:
    """One set of risks against each of several, adjusted for their number."""
    adjusted = holm([pair.p for pair in pairs.values()])
    if len(pairs) == 1 or not any(p is not None for p in adjusted):
        b, pair = next(iter(pairs.items()))
        return difference_sentence(a, b, pair.auc_difference, pair.p)
    sides: dict[str, list[str]] = {}
    for (b, pair), p in zip(pairs.items(), adjusted, strict=True):
        if p is not None and p < _SIGNIFICANT:
            side = "better" if (pair.auc_difference.estimate or 0) > 0 else "worse"
            sides.setdefault(side, []).append(b)
    if not sides:
        return f"{a} does not differ measurably in AUC from any of the other {len(pairs)}."
    found = ", and ".join(f"{side} than {joined(names)}" for side, names in sorted(sides.items()))
    rest = " No other difference is measurable." * (sum(map(len, sides.values())) < len(pairs))
    return f"{a} ranks patients {found}.{rest}"


def prevalence_sentence(metrics: Metrics, prevalence: float) -> str:
    try:
        ppv, npv = metrics.confusion.predictive_values(prevalence)
    except Undefined as reason:
        return f"PPV and NPV are undefined. {reason}"
    return (
        f"Where {100 * prevalence:g}% of patients have the event, the PPV would be "
        f"{show_rate(ppv)} and the NPV {show_rate(npv)}, if sensitivity and specificity stayed "
        "the same."
    )


def dor_sentence(metrics: Metrics) -> str:
    dor = metrics["dor"]
    if dor.estimate is None:
        return f"The diagnostic odds ratio is undefined. {dor.reason}"
    return (
        f"The diagnostic odds ratio is {show(dor, 'dor')}: a flagged patient's odds of the event "
        f"are {METRICS['dor'].format(dor.estimate)} times those of a patient who is not flagged. "
        f"{dor.reason}"
    ).strip()


def decision_sentence(curve: DecisionCurve) -> str:
    """The longest stretch of thresholds over which the risks beat both plain strategies."""
    gain = curve.net_benefit - np.maximum(curve.treat_all, 0)
    worthwhile = gain > 0.02 * max(curve.treat_all[0], 0.01)  # a fiftieth of the events
    edges = np.flatnonzero(np.diff(worthwhile, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        return "At no threshold do these risks do much better than treating everyone or no one."
    start, stop = edges[np.argmax(edges[:, 1] - edges[:, 0])]
    best, at = start + np.argmax(gain[start:stop]), curve.thresholds
    return (
        f"For someone who would act at a risk between {at[start]:.0%} and {at[stop - 1]:.0%}, "
        "these risks do better than treating everyone or no one. The gain is largest at "
        f"{at[best]:.0%}: as good as finding {100 * gain[best]:.1f} more events per 100 patients "
        "with no more false alarms. These are estimates, without intervals."
    )


def risk_group_sentence(groups: Sequence[RiskGroup], event: str = "the event") -> str:
    if len(groups) == 1:
        return "Every patient has the same risk, so there are no groups to compare."
    return (
        f"The observed rate of {event} is {show_rate(groups[0].actual)} in the group with the "
        f"lowest predicted risks, and {show_rate(groups[-1].actual)} in that with the highest."
    )


def subgroup_sentence(subgroups: Sequence[Subgroup]) -> str:
    judged = [group for group in subgroups if not group.too_small]
    if not judged:
        return "Every subgroup is too small to judge."
    aucs = sorted((group.metrics["auc"].estimate or 0, group.name) for group in judged)
    lowest, highest = (f"{auc:.3f} in “{name}”" for auc, name in (aucs[0], aucs[-1]))
    spread = (
        f"The AUC runs from {lowest} to {highest}{_by_chance(auc_heterogeneity(judged))}."
        if len(judged) > 1
        else f"Only one group is large enough to judge ({aucs[0][1]}), so none can be compared. "
        f"Within it, the AUC is {aucs[0][0]:.3f}."
    )
    off = [group.name for group in judged if excludes_one(group.metrics["oe_ratio"])]
    chance = ", though among several groups that can happen by chance" * (len(judged) > 1)
    fit = (
        f"Observed and expected events differ in {joined(off)}{chance}."
        if off
        else "In no group do observed and expected events differ measurably."
        if len(judged) > 1
        else "Its observed and expected events do not differ measurably."
    )
    small = [group.name for group in subgroups if group.too_small]
    return f"{spread} {fit}" + (f" Too small to judge: {joined(small)}." if small else "")


def _by_chance(p: float | None) -> str:
    if p is None:
        return ""
    spread = "wider than chance would give" if p < _SIGNIFICANT else "that chance could explain"
    return f", a spread {spread} ({p_phrase(p)})"


def excludes_one(statistic: Statistic) -> bool:
    lower, upper = statistic.lower, statistic.upper
    return lower is not None and upper is not None and not lower <= 1 <= upper
