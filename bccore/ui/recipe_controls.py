"""Widgets that show and change the workspace's recipe."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bccore.server.workspace import Workspace
from bccore.ui.widgets import bound


def change(workspace: Workspace, **fields: Any) -> None:
    workspace.recipe = replace(workspace.recipe, **fields)


def control(
    workspace: Workspace, widget: Callable[..., Any], label: str, field: str, **options: Any
) -> Any:
    """One field of the recipe. Widgets use lists where the recipe uses tuples."""
    value = getattr(workspace.recipe, field)

    def store(new: Any) -> None:
        change(workspace, **{field: tuple(new) if isinstance(new, list) else new})

    shown = list(value) if isinstance(value, tuple) else value
    return bound(widget, label, f"recipe {field}", shown, store, **options)
