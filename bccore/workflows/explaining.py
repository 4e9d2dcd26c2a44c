"""Explanations as objects, which convert to shap's."""

from collections.abc import Mapping
from typing import Any, Unpack

from bccore.arrays import Floats
from bccore.cohorts.loading import Source
from bccore.compute.progress import finish
from bccore.errors import BccoreError
from bccore.explanations import shapley
from bccore.explanations.explanation import Explanation
from bccore.explanations.tree_wording import TOO_WIDE
from bccore.explanations.trees import TreeExplanation, can_pair, explain_trees, tree_parts
from bccore.models.model import Model
from bccore.phrases import joined
from bccore.workflows.calling import verb
from bccore.workflows.options import ExplainOptions
from bccore.workflows.recipe_options import FileOptions
from bccore.workflows.scoring import score, tolerance_of


@verb
def explanation(model: Model, patients: Source, **options: Unpack[ExplainOptions]) -> Explanation:
    """The figures of `explain`, as an object whose `to_shap()` suits `shap.plots`.

    Parameters
    ----------
    model : what `train` or `load` returns
    patients : frame or path
    **options

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [52], "size": [25], "nodes": [4]})
    >>> model = bccore.train("gbsg", "logistic", drop=["meno", "grade", "pgr", "er", "hormon"])
    >>> bccore.explanation(model, patients).to_shap().shape
    (1, 3)
    """
    tolerance, x = tolerance_of(options), _every_row(model, patients, options)
    return shapley.explain(model, x, tolerance, options.get("jobs"))


@verb
def tree_explanation(
    model: Model,
    patients: Source,
    member: str | None = None,
    interactions: bool = False,
    **options: Unpack[FileOptions],
) -> TreeExplanation:
    """The values of shap's TreeExplainer, in log-odds; a forest's are in its share of events.

    Parameters
    ----------
    model : what `train` or `load` returns
    patients : frame or path
    member : str
        Which of an ensemble's members, if several are made of trees.
    interactions : bool
        Also work out `interactions`, an array of patients x columns x columns.
    **options

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [52], "size": [25], "nodes": [4]})
    >>> model = bccore.train("gbsg", "xgboost", drop=["meno", "grade", "pgr", "er", "hormon"])
    >>> bccore.tree_explanation(model, patients, interactions=True).interactions.shape
    (1, 3, 3)
    """
    parts = tree_parts(model)
    if not parts:
        raise BccoreError(f"{model.title} has no trees.", "`explanation` takes any model.")
    if member is None and len(parts) == 1:
        (member,) = parts
    if member not in parts:
        raise BccoreError(
            "Name a member that is made of trees.",
            f"This model has {joined(list(parts))}.",
        )
    if interactions and not can_pair(model):
        raise BccoreError("This model has too many inputs.", TOO_WIDE)
    # The trees' values come before any prevalence, so the study's own will do.
    prevalence = model.origin.event_rate if model.outcome.case_control else None
    x = _every_row(model, patients, {**options, "prevalence": prevalence})
    return finish(explain_trees(model, parts[member], x, interactions))


def _every_row(model: Model, patients: Source, options: Mapping[str, Any]) -> Floats:
    """Leaving a refused row out would put the later patients' figures in the wrong places."""
    scored, _ = score(model, patients, options)
    if scored.refused.any():
        raise BccoreError(
            f"The patient at position {scored.refused.argmax()} (from 0) cannot be given a risk.",
            "The flags of `predict` say why. Correct or leave out such rows.",
        )
    return scored.x
