"""Choose a cohort or upload a file. What is predicted, from what, and is anything wrong?"""

from bccore.ui.data.draft import shown_table
from bccore.ui.data.findings import findings_section
from bccore.ui.data.outcome import headline, outcome_section
from bccore.ui.data.review import review
from bccore.ui.data.shape import shape_section
from bccore.ui.data.source import switcher, welcome
from bccore.ui.data.views import views
from bccore.ui.shell import open_page

workspace = open_page()
shown = shown_table(workspace)

if shown is None:
    welcome(workspace)
elif shown.needs_a_look:
    switcher(workspace, shown)
    review(workspace, shown)
    shape_section(workspace, shown)
    views(workspace, shown)
else:
    switcher(workspace, shown)
    headline(workspace, shown)
    outcome_section(workspace, shown)
    shape_section(workspace, shown)
    findings_section(workspace, shown)
    views(workspace, shown)
