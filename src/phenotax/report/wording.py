"""How names and numbers are written, in figures and on the page alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from phenotax.scoring.scores import Score

# XML forbids most of these, and the rest would break a line or turn the text after them around.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")


class Latin(str):
    """The name of a genus or a species, which is set in italics."""


def printable(text: object) -> str:
    """Text on one line, without control characters."""
    return UNPRINTABLE.sub(" ", str(text))


def breadth(text: str) -> int:
    """Width in Latin letters, of which a Chinese, Japanese or Korean character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def shorten(name: object, maximum: int) -> str:
    """Cut the middle out of a long name, since names tend to differ at their ends."""
    text = printable(name)
    if breadth(text) <= maximum:
        return text
    kept = min(len(text), maximum)
    while breadth(short := text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :]) > maximum:
        kept -= 1
    return short


def distinct(names: Sequence[object], maximum: int) -> list[str]:
    """Shorten names, and number any that then read the same."""
    short = [shorten(name, maximum) for name in names]
    total, seen = Counter(short), Counter[str]()
    for position, name in enumerate(short):
        if total[name] > 1:
            seen[name] += 1
            short[position] = f"{name} ({seen[name]})"
    return short


def fold(name: str, maximum: int) -> str:
    """Break a long name into two lines, at the space that is nearest its middle, if there is one near."""
    if breadth(name) <= maximum:
        return name
    middle = len(name) // 2
    spaces = [gap.end() for gap in re.finditer("[ _]", name) if abs(gap.end() - middle) <= len(name) / 3]
    cut = min(spaces, key=lambda place: abs(place - middle), default=middle + (name[middle] == "$"))
    return f"{name[:cut].rstrip()}\n{name[cut:]}"


def number(value: float | None, digits: int = 2) -> str:
    """A score to a few decimals, with a true minus sign, or a dash if it is undefined."""
    if value is None or value != value:
        return "–"
    return (f"{value:z,.{digits if abs(value) < 100 else 0}f}").replace("-", "−")


def amount(value: float | None) -> str:
    """A quantity in the label's own unit, which may be of any size, to three digits."""
    return number(value) if value is None or abs(value) >= 100 else f"{value:z.3g}".replace("-", "−")


def shown(score: Score) -> str:
    """A score's value, to a precision that suits its metric."""
    if score.metric in ("mae", "rmse"):
        return amount(score.value)
    # At a low prevalence, predictive values differ only in the third place.
    return number(score.value, 3 if score.metric in ("ppv", "npv") else 2)


def span(score: Score) -> str:
    """A score's interval, or nothing if it has none."""
    return " to ".join(shown(Score(score.metric, bound)) for bound in score.interval or ())


def percent(share: float | None) -> str:
    """A share as a whole percentage. Only none and all are written as 0% and 100%."""
    if share is None or share != share:
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def probability(p: float) -> str:
    """A p-value or q-value in a column."""
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def p_value(p: float) -> str:
    """'p = 0.03', or a bound for a very small one."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def listed(parts: Sequence[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
