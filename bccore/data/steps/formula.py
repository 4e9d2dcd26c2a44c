"""A formula's text as a tree. Python's parser builds the tree, and nothing ever runs it."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from bccore.errors import BccoreError

MOST_CHARACTERS = 2_000
MOST_PARTS = 300

_WORD = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|“(?P<curly>[^”"]*)”"""
    r"|`(?P<quoted>(?:[^`]|``)+)`|\d[\d.]*(?:[eE][+-]?\d+)?"
    rf"|(?P<word>{_WORD})(?P<called>\s*\()?|[<>!=]=|<>|&&?|\|\|?|[=^≤≥≠×÷−#\n]"
)
# As people write them who know a spreadsheet or R. Python would read the rest after # as a comment.
_SIGNS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "^": "**", "×": "*", "÷": "/"}
_SIGNS |= {"−": "-", "&": " and ", "&&": " and ", "|": " or ", "||": " or ", "#": "?", "\n": " "}
_KEYWORDS = ("and", "or", "not", "in")
_DEFINITION = re.compile(r"\s*(?:`((?:[^`]|``)+)`|([^=<>!`]+?))\s*=(?!=)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Formula:
    text: str
    tree: ast.expr  # in which a `Name` is a column, or the function of a `Call`
    columns: tuple[str, ...]  # as they were typed

    @property
    def function(self) -> str:
        """The outermost one, if the whole formula is a call."""
        return getattr(getattr(self.tree, "func", None), "id", "")


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    if len(text) > MOST_CHARACTERS:
        raise BccoreError(f"A formula may have {MOST_CHARACTERS:,} characters.", "Split it up.")
    names: dict[str, str] = {}
    columns: list[str] = []

    def in_python(token: re.Match[str]) -> str:
        """A name becomes a placeholder, so that any column can have one, even `class`."""
        name, called = token["word"] or token["quoted"], token["called"] or ""
        if token["curly"] is not None:
            return repr(token["curly"])
        if token["text"]:
            return repr(re.sub(r"\\(.)", r"\1", token["text"][1:-1]))
        if not name:
            return _SIGNS.get(token[0], token[0])
        if token["word"] and name.lower() in _KEYWORDS:
            return f" {name.lower()} {called}"
        name = name.lower() if called else name.replace("``", "`")
        names[key := f"_{len(names)}"] = name
        columns.extend([] if called else [name])
        return f" {key} {called}"

    try:
        tree = ast.parse(_TOKEN.sub(in_python, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise BccoreError(
            f"The formula '{text}' cannot be read.",
            "Check its brackets and signs. Put a value's name in quotes, and a column's name "
            "between backticks if it has spaces: `Tumour size` > 20.",
        ) from None
    parts = [part for part in ast.walk(tree) if isinstance(part, ast.expr)]
    if len(parts) > MOST_PARTS:
        raise BccoreError(f"A formula may have {MOST_PARTS} parts.", "Split it up.")
    for part in parts:
        if isinstance(part, ast.Name):
            part.id = names.get(part.id, part.id)
    return Formula(text.strip(), tree, tuple(dict.fromkeys(columns)))


def parse_definition(text: str) -> tuple[str, Formula]:
    """The two sides of NAME = FORMULA."""
    found = _DEFINITION.fullmatch(text)
    if not found or not (name := (found[1] or found[2]).replace("``", "`").strip()):
        raise BccoreError(
            f"'{text[:80]}' does not say what the new column is called.",
            "Write its name, an equals sign and then the formula.",
        )
    return name, parse(found[3].strip())


def named(column: str) -> str:
    """A column's name, as a formula has it."""
    is_word = re.fullmatch(_WORD, column) and column.lower() not in _KEYWORDS
    return column if is_word else f"`{column.replace('`', '``')}`"


def quoted(label: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", label) + '"'


def listed(labels: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, labels))}]"
