"""The models, their settings, and the design of the validation."""

from functools import partial

import streamlit as st

from bccore.data.dataset import Dataset
from bccore.errors import BccoreError
from bccore.models.catalogue import CATALOGUE, LEARNERS, Setting, Value
from bccore.models.recipe import REPEAT_BELOW_ROWS, Recipe
from bccore.server.workspace import Workspace
from bccore.ui.recipe_controls import change, control
from bccore.ui.widgets import bound, caption
from bccore.validation.duration import duration_phrase, tuning_seconds
from bccore.workflows.rules import ENSEMBLE, in_run
from bccore.workflows.suggestions import split_columns

_DESIGNS = {
    "folds": "Cross-validation",
    "holdout": "A single split",
    "split_by": "One hospital or year at a time",
}
_SEARCHES = {"quick": "A quick grid", "papers": "The papers' grids"}


def show_settings(workspace: Workspace, data: Dataset) -> None:
    caption(f"Preparation is set on the Transform page. Now: {workspace.recipe.summary}.")
    models, design = st.columns([3, 2], gap="large")
    with models:
        _models(workspace, data)
        _model_settings(workspace)
    with design:
        _design(workspace, data)
        _tuning(workspace, data)
    with st.container(horizontal=True):
        st.button("Train with these settings", type="primary", on_click=workspace.start_run)
        st.button("Restore the defaults", on_click=setattr, args=(workspace, "recipe", Recipe()))


def _title(name: str) -> str:
    return CATALOGUE[name].title


def _models(workspace: Workspace, data: Dataset) -> None:
    usable = Recipe().resolved(data).models

    def store(names: list[str]) -> None:
        if not names:  # which a recipe would take to mean all of them
            raise BccoreError("A run needs at least one model.", "Switch another on first.")
        change(workspace, models=() if set(names) == set(usable) else tuple(names))

    bound(
        *(st.pills, "Models", "models", list(workspace.recipe.models or usable)),
        store,
        options=usable,
        format_func=_title,
        selection_mode="multi",
        wrap=True,
    )
    control(
        workspace,
        st.multiselect,
        "members",
        options=[name for name in LEARNERS if name in usable],
        format_func=_title,
        disabled=not ENSEMBLE.met(workspace.recipe, None),
    )


def _model_settings(workspace: Workspace) -> None:
    recipe = workspace.recipe
    adjustable = [name for name in CATALOGUE if CATALOGUE[name].settings and in_run(recipe, name)]
    if not adjustable:
        return
    model = st.selectbox("Settings of", adjustable, format_func=_title, width=260)
    caption(CATALOGUE[model].description)
    values = workspace.recipe.settings_of(model)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for setting in CATALOGUE[model].settings:
            kind, options = type(setting.default), {}
            if kind is not bool:
                options = {"min_value": kind(setting.lowest), "max_value": kind(setting.highest)}
            bound(
                st.toggle if kind is bool else st.number_input,
                *(setting.label, f"setting {model} {setting.name}", kind(values[setting.name])),
                partial(_set, workspace, model, setting),
                help=setting.help,
                **options,
                **({"format": "%g"} if kind is float else {}),
            )


def _set(workspace: Workspace, model: str, setting: Setting, value: Value) -> None:
    change(workspace, settings={model: {setting.name: None if value == setting.default else value}})


def _design(workspace: Workspace, data: Dataset) -> None:
    recipe = workspace.recipe
    columns = workspace.remember(("split columns", data), lambda: split_columns(data))
    if recipe.split_by:
        columns = {recipe.split_by: recipe.split_by} | columns

    def store(design: str) -> None:
        holdout = 0.2 if design == "holdout" else None
        split_by = next(iter(columns)) if design == "split_by" else None
        change(workspace, holdout=holdout, split_by=split_by)

    design = bound(
        *(st.selectbox, "Validation", "design"),
        "split_by" if recipe.split_by else "holdout" if recipe.holdout else "folds",
        store,
        options=[name for name in _DESIGNS if columns or name != "split_by"],
        format_func=_DESIGNS.get,
        help="A single split, as in the papers, tests on few patients and so depends on luck.",
    )
    with st.container(horizontal=True):
        if design == "folds":
            control(workspace, st.number_input, "folds", min_value=2, max_value=20)
            control(
                workspace,
                st.number_input,
                "repeats",
                min_value=1,
                max_value=100,
                value=None,
                placeholder="Auto",
                help=f"Left empty, tables under {REPEAT_BELOW_ROWS} rows are repeated.",
            )
        elif design == "holdout":
            limits = {"min_value": 0.05, "max_value": 0.95, "format": "percent"}
            control(workspace, st.slider, "holdout", **limits)
        else:
            options = {"options": list(columns), "format_func": columns.get}
            control(workspace, st.selectbox, "split_by", **options)
        control(workspace, st.number_input, "seed", min_value=0, max_value=2**31 - 1)


def _tuning(workspace: Workspace, data: Dataset) -> None:
    tip = "Searches each model's settings inside every training fold, so the result stays honest."
    if not control(workspace, st.toggle, "tune", help=tip):
        return
    control(
        workspace,
        st.radio,
        "search",
        options=list(_SEARCHES),
        format_func=_SEARCHES.get,
        horizontal=True,
        help="The papers search kNN, naive Bayes and the SVM more finely.",
    )
    recipe = workspace.recipe
    with st.spinner("Timing each model"):
        seconds = workspace.remember(
            ("tuning time", data, recipe), lambda: tuning_seconds(data, recipe, workspace.fitter)
        )
    caption(f"This will take {duration_phrase(seconds)}, in the background.")
