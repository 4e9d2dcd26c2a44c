"""What the values of an outcome column say: ill or well, dead, yes, or nothing of use."""

import re
from collections.abc import Sequence

from bccore.data.columns import Column
from bccore.data.outcome import DATED
from bccore.files import names
from bccore.files.numbers import looks_like_number

_DEAD = (
    r"dead|died|deaths?|deceased|expired|(?:ver|ge)storben|tot|fallecid[oa]|muert[oa]|morto|obito"
    r"|decedee?|exitus|olu|dod|dcd|decedut[oa]|overleden|zgon|умер(?:ла)?|死亡"
)
_LIVING = r"alive|living|surviv\w*|lebt|lebend|viv[oa]|vivante?|sag|ned|levend|zyje|жива?|存活|生存"
_DISEASE = r"(?:malign|recur|relaps|progress|metasta|disease)\w*|cancer|tumou?r|carcinoma"
_ILL = re.compile(rf"\b(?:{_DEAD}|{_DISEASE}|cases?|events?|sick)\b")
_WELL = re.compile(rf"\b(?:{_LIVING}|benign\w*|healthy|controls?|normal|censored|free|remission)\b")
_DIED = re.compile(rf"\b(?:{_DEAD}|doo?c)\b")
_LIVES = re.compile(rf"\b(?:{_LIVING}|awd|censored)\b")
_SPARED = re.compile(rf"\b(?:free|(?:no|not|without|never) (?:\w+ )*(?:{_DISEASE}|events?))\b")
_HAS_DISEASE = re.compile(rf"\b(?:{_DISEASE}|awd)\b")
_NOT_SEEN = re.compile(
    r"\b(?:lost|ltfu|withdr\w+|moved|emigrat\w+|censor\w*|none|unknown|not applicable)\b"
)
_WELL_NAME = re.compile(r"(?:still )?(?:alive|living)|survived|censored|\w+ free")
_UNKNOWN_CODES = frozenset(["9", "99", "999", "9999", "-1", "-9", "-99", "-999"])
_WITHHELD = frozenset(["INV", "MSK", "OTH", "UNC"])  # REDCap's, which elsewhere may be categories
_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false"])
_NEGATED = re.compile(r"^(?:\d )?(?:no|not|non|without|never)\b|^non")
_YES_FOR_NO = {
    "0": "1", "no": "yes", "n": "y", "false": "true", "negative": "positive", "neg": "pos",
    "absent": "present", "normal": "abnormal", "nein": "ja", "non": "oui", "nao": "sim",
    "hayir": "evet", "yok": "var", "nee": "ja", "nie": "tak", "нет": "да", "否": "是",
}  # fmt: skip


def side(label: str) -> str:
    """Whether a value's wording says "ill", "well" or neither."""
    text = names.words(label)
    well, negated = _WELL.search(text), _NEGATED.search(text)
    if well:
        return "ill" if negated else "well"
    if _ILL.search(text.removeprefix("non")):
        return "well" if negated else "ill"
    return ""


def evident_event(column: Column, labels: tuple[str, ...]) -> tuple[str, ...]:
    """The event, where the wording leaves no doubt; otherwise nothing."""
    if len(labels) != 2:
        return ()
    if column.kind == "date":
        return (DATED,)
    for event, other in (labels, labels[::-1]):
        yes, no = (names.words(label) if label.isalpha() else label for label in (event, other))
        if _YES_FOR_NO.get(no) == yes or (yes, no) == ("si", "no"):
            return () if may_be_reversed(column) else (event,)
        sides = side(event), side(other)
        if sides in {("ill", "well"), ("ill", "")} or (yes, no) == ("m", "b"):
            return (event,)
        denials = {word + names.squash(event) for word in ("no", "not", "non")}
        if not sides[0] and names.squash(other) in denials:
            return (event,)
    return ()


def may_be_reversed(column: Column) -> bool:
    """In a column called "survival" or "censored", 1 is as often the good outcome as the bad."""
    text = names.words(f"{column.name} {column.label}")
    return names.says_survival(text) and not names.says_event(
        names.words(column.name).replace("event free", "")
    )


def means_death(label: str) -> bool:
    """ "Died of other causes" or "non-cancer death", but not "alive or dead of another cause"."""
    text = names.words(label)
    denied = re.search(rf"\b(?:no|not|non|without) (?:{_DEAD})\b", text)
    return bool(_DIED.search(text)) and not denied and not _LIVES.search(text)


def means_survival(label: str) -> bool:
    """ "Living", "censored" or "no recurrence", but not "alive with a recurrence"."""
    text = names.words(label)
    if means_death(label):
        return False
    if _SPARED.search(text):
        return not re.search(r"\b(?:not|non) (?:\w+ )?free\b", text)
    if _NEGATED.search(text):
        return bool(_DIED.search(text))
    return bool(_LIVES.search(text)) and not _HAS_DISEASE.search(text)


def means_no_event(label: str) -> bool:
    """Whether a patient with this value was still at risk when she was last seen."""
    text = names.words(label)
    spoken = _LIVES.search(text) or _NOT_SEEN.search(text)
    return bool(spoken) or text in _YES_FOR_NO or side(label) == "well"


def means_yes(label: str) -> bool:
    """What somebody writes in a column that is otherwise left blank."""
    ticks = (*_YES_FOR_NO.values(), "x", "si", "✓", "✔")
    return label.casefold() in ticks or side(label) == "ill"


def survives(column: Column, labels: tuple[str, ...], label: str) -> bool:
    """By its own wording, or as "no" under "died" and "yes" under "alive"."""
    text, answer = names.words(column.name), label.casefold()
    if answer in _YES_FOR_NO and len(labels) == 2:
        return names.says_event_itself(text) and evident_event(column, labels) not in ((), (label,))
    if answer in _YES_FOR_NO.values():
        # Under "censored" or "disease-free survival", a 1 is as often the event.
        return text in ("alive", "is alive") or (answer != "1" and bool(_WELL_NAME.fullmatch(text)))
    return means_survival(label)


def unknown_codes(labels: Sequence[str], meant: Sequence[str]) -> list[str]:
    """9 or -1 beside two other values, or beside those that are `meant` and one more."""
    codes = _UNKNOWN_CODES.intersection(labels).difference(meant)
    return sorted(codes) if 2 <= len(labels) - len(codes) <= max(2, len(meant) + 1) else []


def strays(labels: Sequence[str], meant: Sequence[str]) -> list[str]:
    """A word among codes, or "yes?" beside yes and no, does not say that nothing happened."""
    answers = [label for label in labels if label.casefold() in _ANSWERS or label.isdecimal()]
    if len(answers) < 2 or set(answers).isdisjoint(meant):
        others = [label for label in labels if label not in meant]
        doubts = [label for label in others if "?" in label or label in _WITHHELD]
        return doubts if len(doubts) < len(others) else []
    return [x for x in labels if x not in (*answers, *meant) and not looks_like_number(x)]
