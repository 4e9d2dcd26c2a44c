"""What every verb does with its call, before and after its own work."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_args, get_type_hints

from bccore.errors import BccoreError, Use, file_error, in_python
from bccore.files.output import check_output
from bccore.workflows.option import options_of
from bccore.workflows.values import converted

P = ParamSpec("P")
T = TypeVar("T")


def verb(function: Callable[P, T]) -> Callable[P, T]:
    """Checks the arguments against their annotations, and words errors in Python's terms.

    An option that is None is left out. The docstring's line `**options` becomes the list of them.
    """
    signature, hints = inspect.signature(function), get_type_hints(function)
    group = get_args(hints["options"])[0] if "options" in hints else None

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        bound = signature.bind(*arguments, **keywords)
        try:
            for name, value in list(bound.arguments.items()):
                if group and name == "options":
                    bound.arguments[name] = checked(group, value)
                elif value is None and signature.parameters[name].default is not signature.empty:
                    del bound.arguments[name]
                else:
                    bound.arguments[name] = converted(name, value, hints[name])
            return function(*bound.args, **bound.kwargs)
        except BccoreError as error:
            error.args = (in_python(error),)
            raise
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise file_error(error) from None

    if group and call.__doc__:
        call.__doc__ = inspect.cleandoc(call.__doc__).replace("**options", _documented(group))
    return call


def checked(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, each as its type."""
    known = options_of(group)
    for name in given:
        if name not in group.__annotations__:
            raise BccoreError(f"There is no option called {name!r} here.")
    options = {
        name: converted(name, value, known[name].hint) if name in known else value
        for name, value in given.items()
        if value is not None
    }
    if options.get("jobs", 1) < 1:
        raise BccoreError("Jobs must be 1 or more.", "Leave it out to use every core.", Use("jobs"))
    return options


def check_outputs(data: object, options: Mapping[str, Any], **outputs: str | Path | None) -> None:
    """Before the work starts. A saved recipe may be replaced by `save_recipe`, and by no other."""
    inputs = data, *options.get("join", ()), options.get("validate"), options.get("validate_recipe")
    paths = {
        name: check_output(path, *inputs, options.get("recipe"))
        for name, path in outputs.items()
        if path is not None
    }
    if "save_recipe" in options:
        paths["save_recipe"] = check_output(options["save_recipe"], *inputs)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise BccoreError("Two outputs need different files.", "", *map(Use, paths))


def _documented(group: type) -> str:
    lines = []
    for name, option in options_of(group).items():
        kind = option.hint.__name__ if type(option.hint) is type else str(option.hint)
        for module in ("typing.", "collections.abc.", "pathlib."):
            kind = kind.replace(module, "")
        lines.append(f"{name} : {kind}\n    {option.help}")
    if "progress" in group.__annotations__:
        lines.append(
            "progress : callable\n    Called with each step, which has `share` and `doing`."
        )
    return "\n".join(lines)
