"""Numbers among the abundances that are something else: ages, codes, laboratory values and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from phenotax.data.cells import is_gap
from phenotax.data.matrices import dense, some_rows
from phenotax.data.metadata import heading_key
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.audit.samples import are_other_numbers
from phenotax.io.headings import SAMPLE_FIGURE
from phenotax.io.organisms import (
    JUDGED,
    Sign,
    are_functions,
    are_taxa,
    is_word,
    pattern_of,
    sign_of,
    signs,
    spread,
)
from phenotax.io.parts import Draft
from phenotax.io.request import UNNAMED, Request, Roles

# Names are of one form if this share of them is.
UNIFORM = 0.9
# So many microbes in a row make a table one of taxa, however much else it holds.
MIN_RUN = 5
# So many unknown names are no mere metadata.
MANY = 30
# An instrument's large values may be rounded to whole numbers too.
MAX_CODE = 10_000


def named(features: tuple[str, ...], roles: Roles) -> list[int]:
    """The features that an option or a model names as metadata."""
    return [j for j in _headed(features, roles.aside) if features[j] not in roles.kept]


def _headed(features: tuple[str, ...], headings: Iterable[str]) -> list[int]:
    """The features that have one of these headings. Their first letters rule out most of a million quickly."""
    keys = set(map(heading_key, headings))
    starts = {x for x in {name[:1] for name in features} if heading_key(x)[:1] in {key[:1] for key in keys}}
    return [j for j, name in enumerate(features) if name[:1] in starts and heading_key(name) in keys]


def non_features(table: Table, draft: Draft, request: Request) -> dict[int, str]:
    """The position of each feature that is no abundance, with the reason. A known taxon is always one."""
    names, roles = table.features, request.roles
    if not table.values.shape[0]:
        return {}
    listed = _headed(names, roles.headings)
    # A sheet that repeats most of the table doesn't say which part is metadata.
    reasons = dict.fromkeys(listed if 2 * len(listed) <= len(names) else (), "listed")
    others = (j for j, x in enumerate(draft.columns.index) if x in draft.apart or SAMPLE_FIGURE.fullmatch(x))
    reasons |= dict.fromkeys([*others, *_worded(draft)], "other")
    if found := _among_taxa(table, request):
        reasons = dict.fromkeys(found, "no-taxon") | reasons
    elif found is None:
        reasons = dict.fromkeys(_at_the_ends(table), "other") | reasons

    def is_free(j: int, above: Sign = Sign.HARMLESS) -> bool:
        is_vouched = names[j] in roles.kept or (names[j] != UNNAMED and request.lists_feature(names[j]))
        return not is_vouched and signs([names[j]], [table.lineages[j]])[0] > above

    reasons = {j: reason for j, reason in reasons.items() if is_free(j)}
    rest = np.setdiff1d(np.arange(len(names)), list(reasons))
    for j in {*rest[:1].tolist(), *rest[-1:].tolist()}:
        if is_free(j, Sign.WRITTEN) and not any(map(str.isdigit, names[j])) and _is_total(table, j, rest):
            reasons[j] = "total"
    return dict(sorted((reasons | dict.fromkeys(named(names, roles), "asked")).items()))


def _column(table: Table, j: int) -> np.ndarray:
    return dense(table.values[:, [j]])[:, 0]


def _worded(draft: Draft) -> list[int]:
    """The features that hold more words than numbers."""
    if draft.written is None:
        return []
    is_missing = np.isnan(draft.values)
    words = (is_missing & draft.written.where(lambda text: not is_gap(text))).sum(axis=0)
    return np.flatnonzero(words > (~is_missing).sum(axis=0)).tolist()


def _among_taxa(table: Table, request: Request) -> list[int] | None:
    """The unknown words among taxa, and any codes that are unlike the taxa. None if the table isn't of taxa."""
    names = table.features
    is_of_taxa = are_taxa(names, table.lineages)
    if not is_of_taxa and min(signs(spread(names), spread(table.lineages)), default=Sign.WORD) > Sign.MICROBE:
        return None
    found = np.array(signs(names, table.lineages))
    if found.max() <= Sign.HARMLESS:
        return []
    taxa = np.flatnonzero(found <= Sign.MICROBE).tolist()
    some_taxa = [names[j] for j in spread(taxa)]
    are_written = np.mean([sign == Sign.WRITTEN for sign in signs(some_taxa)]) >= UNIFORM
    is_run = len(taxa) >= max(UNIFORM * (taxa[-1] - taxa[0] + 1), 2 if are_written else MIN_RUN)
    if not is_of_taxa and not is_run:
        return None
    prefixes = Counter(map(_prefix, some_taxa))
    shared = {x for x in prefixes if 10 * prefixes[x] > len(some_taxa) and sign_of(x) > Sign.MICROBE}
    others = [j for j in np.flatnonzero(found >= Sign.CODE).tolist() if _prefix(names[j]) not in shared]
    # Metadata is seldom strewn among the taxa, so many such names, or rare ones, are organisms of unknown name.
    strewn = {j for j in others if taxa[0] < j < taxa[-1]}
    if len(strewn) < MANY:
        strewn = {j for j in strewn if not request.feature_hint and _is_rare(_column(table, j))}
    others = [j for j in others if j not in strewn]
    if is_of_taxa and (not are_written or len(others) > len(taxa)):
        codes = _database_codes(table, taxa, others, is_alone=bool(request.feature_hint))
        others = [j for j in others if j not in codes]
    measured = [j for j in others if _is_measured(_column(table, j))]
    if len(measured) < MANY or request.feature_hint:
        return others
    if request.values:
        return None
    raise InputError(
        f"{table.source} mixes two kinds of data, and scaling them as one would drown one kind: the abundances"
        f" {some(some_taxa, 2)}, and the values of {some((names[j] for j in measured), 2)}. Save each kind as a table"
        " of its own, and give the second with --also NAME=FILE. To read it as one kind all the same, add"
        " --values shares or --values intensities."
    )


def _prefix(name: str) -> str:
    """What a name has before its first mark, as 's' and 'concoct' in s_typhus_group and concoct.254."""
    return re.split(r"[\W_]", name, maxsplit=1)[0]


def _database_codes(table: Table, taxa: list[int], others: list[int], is_alone: bool) -> set[int]:
    """Names such as UCG-005, which have a digit and the taxa's kind of numbers, and stand among the taxa."""
    words = [j for j in others if is_word(table.features[j])]
    start = max((j for j in words if j < taxa[0]), default=-1)
    end = min((j for j in words if j > taxa[-1]), default=len(table.features))
    usual = dense(some_rows(table.values)[:, spread(taxa)])
    # A sample to predict must read the same alone, when it may have only whole numbers.
    usual = np.append(usual, 0.5) if is_alone else usual
    inner = {j for j in others if start < j < end}.difference(words)
    return {j for j in inner if not are_other_numbers(_column(table, j), usual)}


def _is_rare(values: np.ndarray) -> bool:
    """Whether values are mostly zero, and are no code for yes and no."""
    return bool(np.mean(values == 0) > 1 / 2 and values.min() >= 0 and values.max() != 1)


def _is_measured(values: np.ndarray) -> bool:
    return len(np.unique(values)) > len(values) / 2 and bool(np.isfinite(values).all())


def _at_the_ends(table: Table) -> Iterator[int]:
    """Plain words before or after a series such as K00001, K00002, and whole numbers beside decimals."""
    names = table.features
    pattern, uses = Counter(map(pattern_of, spread(names))).most_common(1)[0] if names else ("", 0)
    cells = dense(some_rows(table.values)[:, :: 1 + len(names) // JUDGED])
    # Named compounds may stand beside any number of unidentified ones, but have few zeros.
    is_sequenced = are_functions(names) or 4 * np.count_nonzero(cells == 0) > cells.size
    is_series = "0" in pattern and uses >= UNIFORM * len(spread(names)) and is_sequenced
    has_decimals = (cells % 1 > 0).any(axis=0).mean() > 1 / 2 if cells.size else False

    def is_odd(j: int) -> bool:
        if sign_of(names[j]) != Sign.WORD or is_series:
            return sign_of(names[j]) == Sign.WORD
        own = np.nan_to_num(_column(table, j))
        return bool(
            has_decimals and len(own) >= 10 and own.any() and own.max() < MAX_CODE and not (own % 1).any()
        )

    for end in (range(len(names)), range(len(names) - 1, -1, -1)):
        yield from takewhile(is_odd, end)


def _is_total(table: Table, j: int, rest: np.ndarray) -> bool:
    others = np.isin(np.arange(len(table.features)), rest[rest != j])
    values = some_rows(table.values)
    own, sums = dense(values[:, [j]])[:, 0], np.asarray(values[:, np.flatnonzero(others)].sum(axis=1))
    is_telling = others.sum() >= 2 and (len(own) >= 3 or others.sum() >= 10 or table.features[j] == UNNAMED)
    return bool(is_telling and own.any() and np.allclose(own, sums, rtol=2e-3, atol=0))
