"""Lists, as they stand in a sentence."""

from collections.abc import Iterable


def joined(items: Iterable[str], word: str = "and", most: int | None = None) -> str:
    """As in: a, b and c. Past `most`, the rest are counted: a, b and 3 others."""
    shown = list(items)
    if most is not None and (rest := len(shown) - most) > 0:
        shown[most:] = [f"{rest:,} other{'s' * (rest > 1)}"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def listing(names: Iterable[str], word: str = "and", most: int = 12) -> str:
    """The user's own names or values, in quotes: 'a', 'b' and 3 others."""
    return joined((f"'{name}'" for name in names), word, most)
