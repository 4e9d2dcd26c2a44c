"""The trees' own explanation in plain words."""

from bccore.explanations.explanation import TREES_SHARE
from bccore.explanations.trees import MOST_PAIRED_INPUTS, TreeExplanation, TreePart
from bccore.explanations.wording import column_name, whom
from bccore.models.model import Model
from bccore.phrases import joined

INTERACTION = (
    "An interaction is what two values do together, beyond what each does alone. It is already "
    "counted in the two columns' contributions, half in each."
)
TOO_WIDE = (
    f"Interactions are worked out for up to {MOST_PAIRED_INPUTS} inputs, counting one for each "
    "category. To see them, turn on feature selection and train again."
)
NO_PAIRS = "No two columns interact in these trees: each adds its own effect."


def reliance_sentence(explanation: TreeExplanation) -> str:
    if not len(ranking := explanation.ranking):
        return "These trees give every patient the same output, so no column has a say."
    titles = [column_name(explanation.schema, at) for at in ranking[:3]]
    size = explanation.scale.size(explanation.importance.max())
    return (
        f"These trees rely most on {joined(titles)}. On average, {titles[0]} moves their output "
        f"up or down by {size}."
    )


def pair_sentence(explanation: TreeExplanation, first: int, second: int) -> str:
    one, other = (column_name(explanation.schema, at) for at in (first, second))
    size = explanation.scale.size
    return (
        f"The strongest interaction is between {one} and {other}. Its average size is "
        f"{size(explanation.pair_sizes[first, second])}, against "
        f"{size(explanation.importance[first])} for the whole contribution of {one}."
    )


def scale_note(model: Model, part: TreePart) -> str:
    """What the values add up to, and why they differ from those of the calibrated risk."""
    if part.scale == TREES_SHARE:
        total = "the share of events that the forest's trees give, before it is calibrated"
    elif part.feeds_network:
        total = "the log-odds that CatBoost hands to the network"
    else:
        total = "the log-odds of a calibrated risk, where +0.7 about doubles the odds"
    member = f" {part.title} is only one part of {model.title}." * (part.name != model.name)
    return (
        f"The other tabs split the risk that a patient is given. This one uses shap's "
        f"TreeExplainer, as papers often do, to split {total}.{member} It compares with the "
        "training patients in each branch, so sizes differ and close columns may swap places."
    )


def source_sentence(explanation: TreeExplanation, rows: int) -> str:
    return (
        f"From {whom(explanation, rows)} patients. The values are exact, and were checked to add "
        "up to the trees' output for each of them."
    )
