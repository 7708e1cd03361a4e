"""Which of a draft's rows are samples, and their IDs."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.identifiers import SAMPLE_HEADER
from phenotax.data.matrices import close, dense
from phenotax.data.metadata import distinct, heading_key
from phenotax.io.headings import SAMPLE_FIGURE, VALUE_HEADER, is_feature_figure, is_taxonomic, words_of
from phenotax.io.layout import no_numbers
from phenotax.io.organisms import is_word
from phenotax.io.parts import Draft
from phenotax.io.request import UNNAMED, Request, sample_name
from phenotax.notices.notice import Notice

# What a tool may report of each sample, best first. Plain names, as beside their percentages, count as ''.
MEASURES = (
    "area", "tpm", "", "intensity", "abundance", "rpkm", "count", "read", "tag", "height", "coverage", "%", "percent",
)  # fmt: skip
_MEASURE = re.compile(rf"(?:^|[\W_])({'|'.join(filter(None, MEASURES))})s?(?![a-z])\W*", re.IGNORECASE)
_SUMMARIES = ("average", "mean", "stdev", "sd")
# A total or mean agrees with the samples' sum within this share of the whole.
ROUNDING = 0.003
MIN_SUMMED, JUDGED_FEATURES = 3, 2000


def without_non_samples(draft: Draft, request: Request) -> Draft:
    """Move the numbers that describe the features, such as their totals or masses, to what is known of those."""
    names = list(draft.rows.index)
    is_other = _figures(draft, names)
    is_other[~is_other] = _other_measures(list(draft.rows.index[~is_other]))
    if not draft.rows.index.is_unique:  # MS-DIAL heads each class's mean by the class, and says so above.
        is_summary = draft.rows.map(lambda cell: str(cell).lower() in _SUMMARIES).any(axis=1).to_numpy()
        is_other |= is_summary & draft.rows.index.duplicated(keep=False)
    for i in np.flatnonzero(is_other):
        is_other[i] = not request.lists_sample(names[i]) or names.count(names[i]) > 1
    if is_other.all():  # One sample's column may be headed as a total, but not as a taxonomy's confidence is.
        is_other = np.array([not (VALUE_HEADER.fullmatch(x) or SAMPLE_FIGURE.fullmatch(x)) for x in names])
        if is_other.all():
            raise no_numbers(draft.source)
    found = np.flatnonzero(is_other).tolist()
    unused = [name for name in map(str, draft.columns) if name.split(" (")[0] and not is_taxonomic(name)]
    if found:
        headings = distinct([*map(str, draft.columns), *(names[i] for i in found)])[draft.columns.shape[1] :]
        figures = pd.DataFrame(dict(zip(headings, map(draft.texts, found), strict=True)), dtype=object)
        about = pd.concat([draft.columns.reset_index(drop=True), figures], axis=1)
        draft = replace(draft.without(is_other), columns=about.set_axis(draft.columns.index))
    passed = [*unused, *(names[i] or UNNAMED for i in found)]
    return draft.noting(Notice("not-samples", names=passed)) if passed else draft


def _figures(draft: Draft, names: list[str]) -> np.ndarray:
    """Rows that stand among the text, or whose name is a plain word and whose name or values are no sample's."""
    found = np.array([name in draft.apart for name in names], bool)
    is_worded = np.array([is_word(words_of(name)) for name in names], bool) & any(names)
    found[is_worded] |= np.array([is_feature_figure(names[i]) for i in np.flatnonzero(is_worded)], bool)
    inner = np.flatnonzero(~is_worded & ~found)
    # If the samples are named by words too, only the ends are judged.
    if 2 * len(inner) <= np.count_nonzero(~found):
        inner = np.flatnonzero(~found)[1:-1]
    if not len(inner) or not (is_worded | found).any():
        return found
    cells = dense(draft.values[:, :: 1 + len(draft.columns) // JUDGED_FEATURES])
    for end in (range(inner[0]), range(len(names) - 1, inner[-1], -1)):
        for k, i in enumerate(end):
            others = ~found & (np.arange(len(names)) != i)
            if is_worded[i] and not found[i]:
                found[i] = are_other_numbers(cells[i], cells[inner]) or is_sum(cells[i], cells[others])
            if found[i]:  # Such columns stand together, so one tells on those further out.
                found[list(end[:k])] = True
    return found


def are_other_numbers(own: np.ndarray, usual: np.ndarray) -> bool:
    """Whether values are all missing, or have gaps, signs or decimals where the usual ones have none."""

    def traits(values: np.ndarray) -> np.ndarray:
        return np.array([np.isnan(values).any(), (values < 0).any(), (values % 1 > 0).any()])

    return bool(np.isnan(own).all() or (traits(own) & ~traits(usual)).any())


def is_sum(own: np.ndarray, others: np.ndarray) -> bool:
    """Whether a row is the others' sum, or in proportion to it as their mean is, and no copy of one of them."""
    if len(others) < MIN_SUMMED and not np.array_equal(own, others.sum(axis=0)):
        return False
    rows = np.nan_to_num(np.vstack([own, np.nansum(others, axis=0), others]))
    apart = np.abs(close(rows[1:]) - close(rows[:1])).sum(axis=1)
    return bool(own.any() and apart[0] < ROUNDING < apart[1:].min(initial=1))


def _other_measures(names: list[str]) -> np.ndarray:
    """Where each sample has a column for each of several measures, those of all but the best."""
    if all(map(VALUE_HEADER.fullmatch, names)):
        return np.arange(len(names)) > 0
    groups: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if found := _MEASURE.search(name):
            groups[found[1].lower()].add(name)
    groups[""] = {_MEASURE.sub("", name) for group in groups.values() for name in group}.intersection(names)
    size = max(map(len, groups.values()))
    rivals = [measure for measure in MEASURES if len(groups[measure]) == size > 1]
    best = groups[rivals[0]] if rivals[1:] and 2 * len(rivals) * size >= len(names) else names
    return ~np.isin(names, list(best))


def with_ids(draft: Draft, request: Request) -> Draft:
    """The draft with an ID for each sample. One sample is its file's, and those that have none are numbered."""
    names, heading = list(draft.rows.index), str(draft.rows.index.name or "")
    if len(names) == 1 and (not names[0] or VALUE_HEADER.fullmatch(names[0])):
        return replace(draft, rows=draft.rows.set_axis(pd.Index([sample_name(draft.source)], name=names[0])))
    are_classes = 2 * len(set(names)) < len(names) and not SAMPLE_HEADER.fullmatch(heading)
    are_classes |= (
        bool(heading) and heading_key(heading) == heading_key(request.roles.label) and not request.sample_hint
    )
    if not names or (any(names) and not are_classes):
        return draft
    rows = draft.rows.assign(**{heading or "class": names}) if any(names) else draft.rows
    ids = [f"sample {i + 1:0{len(str(len(names)))}}" for i in range(len(names))]
    return replace(draft, rows=rows.set_axis(ids)).noting(Notice("samples-numbered", first=ids[0]))
