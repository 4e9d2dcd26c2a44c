"""What surrounds every page: navigation, the sidebar, and the handling of errors."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import Page

from bccore.paths import APP_FOLDER
from bccore.server.deployment import Deployment, deployment
from bccore.server.runs import Run
from bccore.server.sessions import BROWSER_HEADER, Visit, current_visit, current_workspace
from bccore.server.workspace import Workspace
from bccore.ui.sign_in import account_menu, is_admitted, sign_in_page
from bccore.ui.widgets import caption, follow, guarded, progress_bar

DISCLAIMER = "bccore is a research and teaching tool, not a medical device."
SIDEBAR_PX = 210
PAGES = {
    "data": ("Data", "table_view"),
    "analyses": ("Analyses", "query_stats"),
    "transform": ("Transform", "function"),
    "compare": ("Compare", "leaderboard"),
    "evaluate": ("Evaluate", "fact_check"),
    "explain": ("Explain", "insights"),
    "patient": ("Patient", "person"),
    "genes": ("Genes", "genetics"),
    "learn": ("Learn", "school"),
    "report": ("Report", "description"),
}

_inside_shell = ContextVar("inside_shell", default=False)


def open_page() -> Workspace:
    """Every page's first line. A page that is run alone gets the shell, and its checks, too."""
    if not _inside_shell.get():
        run_app()
        st.stop()
    return current_workspace()


def run_app() -> None:
    st.set_page_config(
        page_icon=APP_FOLDER / "assets/icon.svg", layout="wide", initial_sidebar_state=SIDEBAR_PX
    )
    st.logo(APP_FOLDER / "assets/logo.svg", icon_image=APP_FOLDER / "assets/icon.svg", size="large")
    st.html(APP_FOLDER / "assets/style.css")
    if st.context.headers and BROWSER_HEADER not in st.context.headers:
        st.error("A page cannot be served alone. Start the dashboard with `bccore app`.")
        return
    settings = deployment()
    admitted = is_admitted(settings.sign_in)
    page = st.navigation(_pages(settings), position="sidebar" if admitted else "hidden")
    if not admitted:
        _heading("Sign in")
        sign_in_page()
        return
    _heading(page.title)
    _say_if_cleared(settings)
    with st.sidebar:
        _sidebar(current_visit(), settings)
    entered = _inside_shell.set(True)
    try:
        with guarded():
            page.run()
    finally:
        _inside_shell.reset(entered)


def go_to(page: str) -> None:
    st.switch_page(APP_FOLDER / f"pages/{page}.py")


def show_progress(run: Run) -> None:
    so_far = run.job.result
    count = f": {len(so_far.results)} of {len(so_far.recipe.models)} models" if so_far else ""
    progress_bar(run.job, doing=f"Training{count}")


def _pages(settings: Deployment) -> list[Page]:
    def page(name: str, source: Path | Callable[[], None]) -> Page:
        title, icon = PAGES[name]
        return st.Page(source, title=title, icon=f":material/{icon}:", url_path=name)

    if settings.clinic_model is None:
        return [page(name, APP_FOLDER / f"pages/{name}.py") for name in PAGES]
    from bccore.ui.clinic import clinic_page

    return [page("patient", partial(clinic_page, settings.clinic_model))]


def _heading(title: str) -> None:
    """The disclaimer is here, and not in the sidebar, which a tablet folds away."""
    st.set_page_config(page_title=f"{title} · bccore")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False)
        st.caption(DISCLAIMER, width="content")


def _say_if_cleared(settings: Deployment) -> None:
    why = st.query_params.pop("cleared", None)
    idle = f"After {settings.idle_minutes:g} minutes without use, your"
    if why in ("asked", "idle"):
        opening = idle if why == "idle" else "Your"
        st.info(f"{opening} tables, settings and results were removed from the server.")


def _sidebar(visit: Visit, settings: Deployment) -> None:
    workspace = visit.workspace
    if data := workspace.data:
        caption(f"{data.name}: {len(data):,} rows. Predicting {data.outcome.title}.")
    for run in workspace.runs:
        if run.job.running:
            follow(run.job, partial(show_progress, run))
    with st.container(gap=None):
        # Always there: the page, which is drawn later, may be about to take its first data.
        if settings.clinic_model is None:
            if st.button("Save my work", type="tertiary", icon=":material/save:"):
                from bccore.ui.project import save_dialog  # which needs most pages' modules

                save_dialog(workspace)
            if st.button("Open saved work", type="tertiary", icon=":material/folder_open:"):
                from bccore.ui.project import open_dialog

                open_dialog(workspace, partial(_go_on_with, visit))
        with st.popover("Clear my data", type="tertiary", icon=":material/delete:"):
            st.write("This removes your tables, settings and results from the server's memory.")
            st.button("Clear everything", type="primary", on_click=visit.clear)
        if settings.sign_in:
            account_menu()
        script = (APP_FOLDER / "assets/history.js").read_text(encoding="utf-8")
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _go_on_with(visit: Visit, workspace: Workspace) -> None:
    visit.workspace.close()
    visit.workspace = workspace
    go_to("compare" if workspace.run else "data")
