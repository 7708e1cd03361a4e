"""What the cells of a metadata column mean: which are missing, and which spellings are one category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import combinations

import numpy as np

from phenotax.data.numerals import to_floats

# 'None' and 'no' are absent on purpose: they are often real classes.
MISSING = re.compile(
    r"|#?n/?a|<na>|n\.a\.|na[nt]|null|\?|\.|--+|-999+|unknown|unspecified|missing(?::.*)?"
    r"|restricted access|#[a-z/0]+[!?]"
    r"|not[ _](?:applicable|available|collected|determined|known|provided|recorded|reported)",
    re.IGNORECASE,
)
# What an instrument's software writes for an amount too small to measure.
UNDETECTED = re.compile(
    r"<(?!na>).*|n\.?d\.?|n/f|b?(?:l?lo[dq]|dl|lq|ql)|not (?:detected|found)", re.IGNORECASE
)
# What each scheme of QIIME 2's #q2:missing takes as missing, besides an empty cell.
SCHEMES = {
    "blank": (),
    "no-missing": (),
    "insdc:missing": ("not applicable", "missing", "not collected", "not provided", "restricted access"),
}
# Numbers that questionnaires and statistics packages use for 'no answer'.
CODE = re.compile(r"(?:-1|-9|-?(?:9{2,}[6-9]?|8{2,}|7{2,}))(?:[.,](?:0+|9+))?")
# One letter for each copy of a gene, as in Aa, A/a and AaBb.
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1 ?)+")
_WORD = re.compile(r"[^\W\d_]{4}")


def is_gap(cell: str) -> bool:
    """Whether a cell stands for a measurement that is missing, or was too small to make."""
    return cell == "-" or bool(MISSING.fullmatch(cell) or UNDETECTED.fullmatch(cell))


def missing_words(cells: Iterable[str], scheme: str | None = None) -> set[str]:
    """The cells that say a value is missing, by a scheme of SCHEMES or else by what people usually write."""
    distinct = set(cells)
    if scheme:
        return {"", *SCHEMES[scheme]}
    return {cell for cell in distinct if MISSING.fullmatch(cell) or (cell == "-" and "+" not in distinct)}


def missing_codes(cells: Iterable[str]) -> set[str]:
    """Cells such as 999 and -9 that stand apart from a column's other numbers, and so can't be amounts."""
    distinct = list(set(cells))
    if not any(is_code := list(map(bool, map(CODE.fullmatch, distinct)))):
        return set()
    values = to_floats(distinct)
    others = np.unique(values[np.isfinite(values) & ~np.array(is_code)])
    if len(others) < max(4, len(distinct) / 3):  # Too few to show a range, or a column of text
        return set()
    reach, step = 2 * np.ptp(others), np.median(np.diff(others))
    # Just below zero is already far, where nothing else is negative.
    lowest = min(0, others[0] - 2 * step) if others[0] >= 0 else others[0] - reach
    apart = (values < lowest) | (values > others[-1] + reach)
    return {distinct[i] for i in np.flatnonzero(apart & is_code)}


def folded(text: object) -> str:
    """Text without the case and spacing that people vary."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split()).casefold()


def one_spelling(cells: Iterable[str], known: Collection[str] = ()) -> dict[str, str]:
    """Map each value to the commonest of those that differ from it only in spacing, or by a slip of case.

    Values that are `known` to be categories stay as they are.
    """
    counts = Counter(cells)
    groups: dict[str, list[str]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell.swapcase())):
        groups.setdefault(folded(cell), []).append(cell)
    symbols = {key: group for key, group in groups.items() if len(group) > 1 and not _WORD.search(key)}
    # A slip adds capitals or drops them. IDs such as aB and Ab do both, and then case is part of every ID.
    all_apart = sum(_moves_capitals(group, counts) for group in symbols.values()) > 1
    chosen = {cell: cell if cell in known else group[0] for group in groups.values() for cell in group}
    for key, group in groups.items():
        if all_apart or (len(group) > 1 and _case_is_the_category(key, group, counts, len(groups) == 1)):
            chosen |= {cell: cell for cell in group}
    return chosen


def _moves_capitals(spellings: list[str], counts: Counter[str]) -> bool:
    common = [cell for cell in spellings if 4 * counts[cell] >= counts[spellings[0]]]
    capitals = [{i for i, letter in enumerate(cell) if letter.isupper()} for cell in common[:20]]
    return any(one - other and other - one for one, other in combinations(capitals, 2))


def _case_is_the_category(key: str, spellings: list[str], counts: Counter[str], alone: bool) -> bool:
    """Whether spellings are genotypes, or symbols such as R and r that are all there is to a column."""
    second = counts[spellings[1]]
    is_common = second >= max(3, counts[spellings[0]] / 10)
    if not _ALLELES.fullmatch(key):
        return alone and is_common and not _WORD.search(key)
    # Among other values, CC and cc may be one abbreviation. A form with both cases shows two alleles.
    return alone or (is_common and any(cell not in (cell.upper(), cell.lower()) for cell in spellings))
