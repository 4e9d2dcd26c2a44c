"""Click's options, made from those in `workflows.options`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial, wraps
from typing import Any, Literal, get_args, get_origin

import click

from bccore.cli.output import progress_lines
from bccore.errors import BccoreError, Use
from bccore.workflows.calling import checked
from bccore.workflows.option import Option, options_of
from bccore.workflows.values import kinds_of
from bccore.workflows.wording import flag_of

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def takes(group: type, required: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command a verb's options. It receives those that were typed, checked, as `options`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**typed: Any) -> None:
            options = checked(group, {name: typed.pop(name) for name in options_of(group)})
            if "progress" in group.__annotations__:
                options["progress"] = progress_lines()
            command(**typed, options=options)

        decorated: Command = run
        for name, option in reversed(options_of(group).items()):
            decorated = _click_option(name, option, name in required)(decorated)
        return decorated

    return decorate


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def _click_option(name: str, option: Option, required: bool) -> Callable[[Command], Command]:
    """Click only gathers the text, so that a value is read and refused as it is in Python."""
    make = partial(click.option, flag_of(name), name, help=option.help, required=required)
    kinds = kinds_of(option.hint)
    origins = {get_origin(kind) for kind in kinds}
    if option.hint is bool:
        return make(is_flag=True, default=None)
    if get_origin(option.hint) is Literal:
        return make(metavar="|".join(get_args(option.hint)))
    make = partial(make, metavar=option.metavar or ("TEXT" if str in kinds else "N"))
    if option.commas:
        return make(callback=lambda _, __, text: comma_list(text) or None)
    if Mapping in origins:
        return make(multiple=True, callback=lambda _, __, pairs: _mapping(name, option, pairs))
    if Sequence in origins:
        return make(multiple=True, callback=lambda _, __, values: values or None)
    return make()


def _mapping(name: str, option: Option, pairs: Sequence[str]) -> dict[str, Any] | None:
    """From KEY=VALUE, or from OUTER.KEY=VALUE where the values are mappings too."""
    nested = get_origin(get_args(option.hint)[1]) is Mapping
    found: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise BccoreError(
                f"'{pair}' cannot be used here.", f"Give {option.metavar}.", Use(name)
            )
        if nested:
            outer, _, key = key.partition(".")
            found.setdefault(outer, {})[key] = value
        else:
            found[key] = value
    return found or None
