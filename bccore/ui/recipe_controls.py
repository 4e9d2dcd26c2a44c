"""Widgets that show and change the workspace's recipe."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bccore.server.workspace import Workspace
from bccore.ui.widgets import bound
from bccore.workflows.choices import revised
from bccore.workflows.option import options_of
from bccore.workflows.recipe_options import RecipeOptions


def change(workspace: Workspace, **values: Any) -> None:
    """Options are read and refused as on the command line. Any other name is a recipe's field."""
    fields = {name: v for name, v in values.items() if name not in options_of(RecipeOptions)}
    workspace.recipe = revised(replace(workspace.recipe, **fields), RecipeOptions, values)


def control(workspace: Workspace, widget: Callable[..., Any], field: str, **looks: Any) -> Any:
    """One field of the recipe, under its option's label. Widgets use lists for its tuples."""
    value = getattr(workspace.recipe, field)

    def store(new: Any) -> None:
        change(workspace, **{field: tuple(new) if isinstance(new, list) else new})

    shown = list(value) if isinstance(value, tuple) else value
    label = looks.pop("label", None) or options_of(RecipeOptions)[field].label
    return bound(widget, label, f"recipe {field}", shown, store, **looks)
