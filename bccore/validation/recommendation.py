"""Which model to use. A noisy race does not displace a choice that is good on most tables."""

from dataclasses import dataclass
from typing import Literal

from scipy.special import ndtri

from bccore.evaluation.influence import Z
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.wording import show
from bccore.models.catalogue import CATALOGUE
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import SIGNIFICANCE, ranked

USUAL = "average"
SMALL_GAP = 0.01  # of the Brier score

Reason = Literal["only", "usual", "simplest", "better", "skilled", "no skill"]


@dataclass(frozen=True)
class Recommendation:
    model: str | None  # None where no model is measurably better than chance
    shown: str  # the one that pages and reports open on, even then
    best: str  # the lowest Brier score
    sentence: str


def recommend(comparison: Comparison) -> Recommendation | None:
    """None until a model has finished."""
    if not comparison.results:
        return None
    name, reason = _choose(comparison)
    model = None if reason == "no skill" else name
    return Recommendation(model, name, ranked(comparison)[0], _sentence(comparison, name, reason))


def _choose(comparison: Comparison) -> tuple[str, Reason]:
    results, order = comparison.results, ranked(comparison)
    reason: Reason = "only" if len(results) == 1 else "usual" if USUAL in results else "simplest"
    near_best = (name for name in results if _is_close(_pair(comparison, name, order[0])))
    name = USUAL if USUAL in results else next(near_best, order[0])

    rivals = order[: order.index(name)]
    p_values = [_pair(comparison, rival, name).brier_p for rival in rivals]
    adjusted = holm([*p_values, *[1.0] * (len(results) - 1 - len(rivals))])
    better = [
        r for r, p in zip(rivals, adjusted, strict=False) if p is not None and p < SIGNIFICANCE
    ]
    if better:
        name, reason = better[0], "better"
    if _beats_chance(results[name].metrics()["auc"], among=1):
        return name, reason
    skilled = [n for n in order if _beats_chance(results[n].metrics()["auc"], len(results))]
    return (skilled[0], "skilled") if skilled else (name, "no skill")


def _pair(comparison: Comparison, a: str, b: str) -> Paired:
    return Paired(comparison.results[a].metrics(), comparison.results[b].metrics())


def _is_close(pair: Paired) -> bool:
    """Within one standard error of the difference (Breiman et al. 1984), or within SMALL_GAP."""
    gap, upper = pair.brier_difference.estimate or 0, pair.brier_difference.upper or 0
    return gap <= max((upper - gap) / Z, SMALL_GAP * (pair.b["brier"].estimate or 0))


def _beats_chance(auc: Statistic, among: int) -> bool:
    """With Bonferroni's allowance for picking it from `among` models."""
    if auc.estimate is None or auc.lower is None:
        return auc.estimate == 1
    return bool(
        auc.estimate - 0.5 > (auc.estimate - auc.lower) / Z * -ndtri(SIGNIFICANCE / 2 / among)
    )


def _sentence(comparison: Comparison, name: str, reason: Reason) -> str:
    results = comparison.results
    title, auc = results[name].title, show(results[name].metrics()["auc"], "auc")
    if reason == "no skill":
        return (
            f"No model is measurably better than chance, so none should be relied on. {title} has "
            f"an AUC of {auc}."
        )
    if reason == "only":
        return f"{title} has an AUC of {auc}."
    why = {
        "usual": "No other model's risks are measurably more accurate, and an average is steadier "
        "than the winner of a close race.",
        "simplest": "It is the simplest model whose risks are about as accurate as the best.",
        "better": "Its risks are the most accurate, by more than chance would explain.",
        "skilled": "It is the most accurate of those that are measurably better than chance.",
    }[reason]
    sentence = f"Use {title}, with an AUC of {auc}. {why}"
    regressions = [n for n in ranked(comparison) if CATALOGUE[n].is_regression]
    if (
        regressions
        and name not in regressions
        and _is_close(_pair(comparison, regressions[0], name))
    ):
        simpler = results[regressions[0]].title
        sentence += f" {simpler} is about as good, and can be published as an equation."
    return sentence
