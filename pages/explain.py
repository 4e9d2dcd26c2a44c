"""What a model relies on, and how each column moves the risk."""

from functools import partial

from bccore.explanations.wording import NOT_CAUSES
from bccore.ui.explain import columns, models, trees
from bccore.ui.explain.subject import choose_subject
from bccore.ui.needs import need_comparison
from bccore.ui.shell import open_page
from bccore.ui.widgets import caption, sections

workspace = open_page()
subject = choose_subject(workspace, need_comparison(workspace))
sections(
    "explain",
    {
        "Importance": partial(columns.importance, subject),
        "Every patient": partial(columns.every_patient, subject),
        "One column": partial(columns.one_column, subject),
        "Most and least important": partial(columns.grids, subject),
        "Inside the trees": partial(trees.inside_trees, subject),
        "Across models": partial(models.across_models, subject),
    },
)
caption(NOT_CAUSES)
