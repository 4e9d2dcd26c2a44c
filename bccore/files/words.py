"""The text of one cell: tidying it, and telling what is missing or the same."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice

MISSING = frozenset(
    {
        *("", "?", "??", "???", ".", "..", "...", "-", "--", "---", "–", "—", "\\n"),
        *("na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "unk", "unknown", "missing"),
        *("not available", "not applicable", "not evaluated", "not reported", "not recorded"),
        *("not known", "not done", "not assessed", "no data", "discrepancy", "blank(s)"),
        *("n/k", "n/d", "n / a", "unkn", "not stated", "not tested", "not documented", "pending"),
        *("not examined", "not measured", "not asked", "not collected", "not determined"),
        *("no information", "asked but unknown", "don't know", "ni", "nask", "asku", "navu"),
        *("/", "k.a.", "k. a.", "unbekannt", "inconnu", "desconocido", "desconhecido", "onbekend"),
        *("sconosciuto", "bilinmiyor", "#n/a", "#nv", "#n/d", "#n/b", "#yok", "#value!", "#div/0!"),
    }
)
SIGNS = frozenset("-–—")  # "missing" as a rule, but "negative" in a column that also has +
SIGNED = {"+": "positive", "-": "negative"}  # where a column holds nothing else
RANGE = re.compile(r"\d+ ?[-–] ?\d+")
NAMED_CELL = re.compile(r"([^\W\d][^:=<>]{0,80}?) ?[:=] *(.*)")  # as "age: 54"

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S ]+")
_QUOTED = re.compile(r"""b?'([^']*)'|"([^"]*)"|="([^"]*)"|'([=+@-].*|[\d.,]+)""")
_NO_VALUE = re.compile(  # as #REF!, "Not asked (NASK)" or "9 = unknown"
    r"#[¡¿]?[a-z/0]{3,}[!?]|#+|_{2,}|\((missing|null)\)|.+ \((ni|unk|nask|asku|navu)\)"
    r"|-?\d+ ?[-=:.,]? (unknown|missing|not known)"
)
_SPECIAL_CODE = re.compile(r"-\d+|9\d\d?|9{3,}\d|7{2,}|8{2,}")
_GUARD = re.compile(r"(?<=;)'(?=[\s\"]*[=+@-])")  # see `export`
_WHOLE = re.compile(r"(-?\d+)\.0+")
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)
_JOINT = re.compile(r"(?<=[^\W\d])[-_](?=[^\W\d])|(?<!\d) | (?!\d)")
_STAGE = re.compile(r"(?:stage|grade|g)?([0-4]|i{1,3}|iv)([a-c]?)")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_SHORT = {
    **{"y": "yes", "n": "no", "l": "left", "r": "right"},
    **{"pos": "positive", "+ve": "positive", "neg": "negative", "-ve": "negative"},
}


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet would show it."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def tidy(text: str) -> str:
    """Without stray spaces, invisible characters or quotes left by an export."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text)))
    text = (_GUARD.sub("", text) if ";'" in text else text).strip()
    if text.startswith(("'", '"', "=", "b'")) and (quoted := _QUOTED.fullmatch(text)):
        return quoted[quoted.lastindex or 0].strip()
    return text


def is_missing(text: str) -> bool:
    """Whether tidy text says "no value". `None` does not: it is a treatment like any other."""
    text = text.lower()
    return text.strip("[]<>") in MISSING or _NO_VALUE.fullmatch(text) is not None


def is_missing_code(code: str, labels: Mapping[str, str]) -> bool:
    """Among measurements, a labelled 98 or -1 is none, unless it ends a scale or says "90+"."""
    label = labels.get(code)
    if label is None or is_missing(tidy(label)):
        return is_missing(tidy(code if label is None else label))
    ends_a_scale = code.startswith("-") and code[1:] in labels
    return bool(_SPECIAL_CODE.fullmatch(code)) and code not in label and not ends_a_scale


def category_label(text: str) -> str:
    """Tidy text as a category, where 2.0 and 2 are one."""
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def folded(text: str) -> str:
    """Equal for `Yes`, `YES` and `yes.`; but not for the genotypes `AA`, `Aa` and `aa`."""
    if _GENOTYPE.fullmatch(text) and text not in ("II", "ii"):
        return text
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def spelling_key(label: str) -> str:
    """Equal for spellings of one category: `Y` and `yes`, or `2a`, `II A` and `Stage IIa`."""
    key = _JOINT.sub("", folded(label))
    if stage := _STAGE.fullmatch(key):
        return _ROMAN.get(stage[1], stage[1]) + stage[2]
    return _SHORT.get(key, key)


def natural_order(label: str) -> tuple[list[str | float], str]:
    """Sorts T2 before T10, and bands as <20, 20-50, >50."""
    band = re.match(r"([<≤>≥])=?\s*(?=\d)", label)
    parts = re.split(r"(\d+(?:\.\d+)?)", label[band.end() if band else 0 :].casefold())
    key: list[str | float] = [float(part) if i % 2 else part for i, part in enumerate(parts)]
    if band:
        key[2] = "" if band[1] in "<≤" else "~"
    return key, label


def examples(texts: Iterable[str]) -> str:
    """The first few, quoted, for a message."""
    first = list(islice(texts, 4))
    shown = ", ".join(f'"{text[:40]}{"…" * (len(text) > 40)}"' for text in first[:3])
    return shown + ", …" * (len(first) > 3)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
