"""The analyses of a paper that need no trained model."""

from functools import partial

from bccore.ui.analyses import added_value, curves, markers, regression
from bccore.ui.analyses.common import study_of
from bccore.ui.needs import need_data
from bccore.ui.shell import open_page
from bccore.ui.widgets import sections

workspace = open_page()
study = study_of(workspace, need_data(workspace))
sections(
    "analyses",
    {
        "Regression table": partial(regression.show, workspace, study),
        "Does a column add anything?": partial(added_value.show, workspace, study),
        "Single markers": partial(markers.show, workspace, study),
        "Survival curves": partial(curves.show, workspace, study),
    },
)
