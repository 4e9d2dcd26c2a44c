"""Widgets whose values the workspace keeps, through a change of tab or page and a refresh."""

from collections.abc import Callable, Container
from typing import Any

from bccore.server.workspace import Workspace
from bccore.ui.widgets import bound

PREFIX = "kept "
_PLAIN = bool | int | float | str | None


def kept(
    workspace: Workspace,
    widget: Callable[..., Any],
    label: str,
    default: Any,
    key: str = "",
    **options: Any,
) -> Any:
    """The value lasts for as long as it is among the options."""
    value = recall(workspace, key or label, default, options.get("options"))
    key = PREFIX + (key or label)
    return bound(
        widget, label, key, value, lambda new: workspace.state.update({key: new}), **options
    )


def recall(workspace: Workspace, key: str, default: Any, among: Container[Any] | None) -> Any:
    """The value of a `kept` widget, whether or not it is drawn."""
    value = workspace.state.get(PREFIX + key, default)
    chosen = value if isinstance(value, list) else [value]
    return value if among is None or all(each in among for each in chosen) else default


def kept_values(workspace: Workspace) -> dict[str, Any]:
    """Those that a project file can hold."""
    return {
        key: value
        for key, value in workspace.state.items()
        if key.startswith(PREFIX)
        and (
            isinstance(value, _PLAIN)
            or (isinstance(value, list) and all(type(each) in (int, float, str) for each in value))
        )
    }
