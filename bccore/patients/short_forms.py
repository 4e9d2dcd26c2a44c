"""Categories as people shorten them: `Married`, `+`, or `2` for `Grade II`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from bccore.files.words import SIGNED, spelling_key


def full_forms(texts: Iterable[str], levels: Sequence[str]) -> dict[str, int]:
    """The level's position, for each text whose every phrase is in one level and no other.

    A bare number can be a grade, but never a stage such as T2: files number those from 0 or 1.
    """
    # Beside ++ or Equivocal, a + is only a degree.
    signs = SIGNED if all(_phrases(level, SIGNED) & {*SIGNED.values()} for level in levels) else {}
    phrases = [_phrases(level, signs) for level in levels]
    found = {}
    for text in texts:
        form = _phrases(text, signs)
        matches = [at for at, known in enumerate(phrases) if form and form <= known]
        if len(matches) == 1:
            found[text] = matches[0]
    return found


def _phrases(label: str, signs: Mapping[str, str]) -> set[str]:
    """What stands between semicolons and brackets."""
    keys = filter(None, map(spelling_key, re.split(r"[;()]", label)))
    return {signs.get(key, key) for key in keys}
