"""What is known of each option. No library is imported, so that `bccore --help` is quick.

An entry gives the Python keyword its type and documentation, the command line its flag, and the
pages their label. The entries are in `recipe_options` and `options`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_args, get_type_hints

from bccore.workflows.rules import Need

Names = str | Sequence[str]  # one, or several


@dataclass(frozen=True)
class Option:
    help: str
    label: str = ""  # of its control on the pages, if it has one
    metavar: str = ""
    flag: str = ""  # where it is not the keyword with dashes
    commas: bool = False  # on the command line, several are given as A,B and not by repeating it
    # From a value and the part of the recipe file as it stands, the fields to set in that part.
    store: Callable[[Any, Any], dict[str, Any]] | None = None
    needs: Need | None = None  # without which it would have no effect, and is refused
    hint: Any = None  # its type, which `options_of` fills in


@cache
def options_of(group: type) -> dict[str, Option]:
    """The options of a class of entries, by keyword."""
    hints = get_type_hints(group, include_extras=True)
    return {
        name: replace(option, hint=get_args(hint)[0])
        for name, hint in hints.items()
        for option in getattr(hint, "__metadata__", ())
    }
