"""Numbers as people type them: decimal commas, thousands separators and percent signs."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

NUMBER = re.compile(r"[-+\u2212]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eE][-+]?\d+)?(?: ?%)?")

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:[^\d\{mark}]\d*)?") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)[ '](?=\d{3}(?!\d))| ?%$")


class AmbiguousNumber(ValueError):
    """A number such as 1,234, where nothing shows whether the mark is for decimals or thousands."""


def to_floats(cells: Sequence[str] | np.ndarray, default: str | None = ".") -> np.ndarray:
    """Read cells that share one convention. What isn't a number becomes NaN.

    Args:
        cells: Stripped text.
        default: The decimal mark to assume if no cell settles it; None raises AmbiguousNumber then.
    """
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    texts = [unicodedata.normalize("NFKC", text).replace("\u2212", "-") for text in distinct]
    texts = [_SPACED.sub("", text) if NUMBER.fullmatch(text) else "" for text in texts]
    decimal = _decimal_mark(texts, default)
    return np.array([_to_float(text, decimal) for text in texts], dtype=np.float64)[codes]


def _decimal_mark(texts: list[str], default: str | None) -> str:
    votes = {".": 0, ",": 0}
    unsure = ""
    for text in texts:
        for mark, other in (".,", ",."):
            if mark not in text:
                continue
            if not _GROUPED[mark].fullmatch(text):
                votes[mark] += 1
            elif text.count(mark) > 1:
                votes[other] += 1
            else:
                unsure = text
    if any(votes.values()) or not unsure:
        return max(votes, key=votes.__getitem__)
    if default is None:
        raise AmbiguousNumber(unsure)
    return default


def _to_float(text: str, decimal: str) -> float:
    thousands = "," if decimal == "." else "."
    if _GROUPED[thousands].fullmatch(text):
        text = text.replace(thousands, "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
