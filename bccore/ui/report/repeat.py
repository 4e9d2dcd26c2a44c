"""Running a saved recipe on the table that is open."""

import streamlit as st

from bccore.cohorts.loading import load_table
from bccore.errors import BccoreError
from bccore.server.workspace import Workspace
from bccore.store.project import Source
from bccore.store.recipes import RecipeFile
from bccore.ui.data.draft import accept, open_source, shown_table
from bccore.ui.needs import need_data
from bccore.ui.shell import go_to
from bccore.ui.widgets import say, show_error
from bccore.validation.crossfit import without_split_column
from bccore.workflows.choices import apply_choices


def show_repeat(workspace: Workspace) -> None:
    shown = shown_table(workspace)
    if shown is None or shown.source is None:
        need_data(workspace)
        return
    say(
        f"Upload a recipe to run it on {shown.table.name}. It sets how the file is read, the "
        "outcome, the columns and every model setting. Earlier runs are kept."
    )
    file = st.file_uploader("Recipe file", type="json", max_upload_size=10, width=560)
    if file is None:
        return
    try:
        with st.spinner("Reading the table as the recipe says"):
            run_recipe(workspace, shown.source, RecipeFile.from_json(file.getvalue()))
    except BccoreError as error:
        # Without its remedy: the fault is in the file, and no control would mend it.
        show_error(BccoreError("The recipe was not used, and nothing has changed.", error.message))
    else:
        go_to("compare")


def run_recipe(workspace: Workspace, source: Source, choices: RecipeFile) -> None:
    """The workspace changes only once the whole recipe is known to fit the table."""
    table = load_table(source.content, source.name, choices.reading, source.others)
    data, choices = apply_choices(table, choices)
    choices.recipe.resolved(without_split_column(data, choices.recipe))
    open_source(workspace, source, choices.reading, choices.roles)
    if shown := shown_table(workspace):
        accept(workspace, shown, follow_up=True)
    workspace.recipe = choices.recipe
    workspace.start_run()
