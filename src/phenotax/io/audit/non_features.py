"""Numbers among the abundances that are something else: ages, codes, laboratory values and totals."""

from collections.abc import Sequence
from dataclasses import replace
from math import lgamma

import numpy as np
from scipy import sparse

from phenotax.data.kinds import TRANSFORMED
from phenotax.data.matrices import Matrix, count_taxa, dense
from phenotax.data.metadata import heading_key
from phenotax.data.table import Table
from phenotax.errors import some
from phenotax.io.audit.aside import set_aside
from phenotax.io.audit.kinds import Kind, Names, is_word, judge_names
from phenotax.io.audit.sums import is_closed, is_whole, names_a_total, some_rows, sum_of
from phenotax.io.audit.values import are_measured_ids, are_organisms
from phenotax.io.request import UNNAMED, Roles
from phenotax.taxa.ranks import Lineage

_TOTAL = "The values are the total or mean of the rest"
_DECIMALS = "The values are decimals among whole counts"
_OVERFLOW = "The values don't fit among the taxa's proportions"
_WHOLE = "The values are whole numbers among decimals"
_LARGER = "The values exceed all the taxa together in every sample"
_CODES = "The values are a few codes"
_STEADY = "The values vary far less than any taxon's"
_NAME = "No known taxon has such a name, and it stands apart from the taxa"
_UNCENTRED = "The rest sum to zero without them, as CLR values do"
_UNSIGNED = "No known taxon has such a name, and unlike the other values these are never negative"
_LISTED = "The metadata has the same column"
# The fewest samples whose spread says anything.
ENOUGH = 10
MAX_AT_AN_END, MAX_DOUBTFUL = 30, 600
# Rounded CLR values sum to zero within this share of a typical one.
ROUNDING = 0.1
KEPT = "Kept as abundances, though not named like the rest"


def without_non_features(table: Table, roles: Roles) -> Table:
    """Set aside the features that the user names, and those that the evidence shows are no abundances."""
    table = _without_nameless_total(without_named(table, roles))
    names = judge_names(table.features, table.lineages)
    if not names.doubtful.any() or len(table.features) <= roles.assay_size:
        return table
    names.kinds[[name in roles.kept for name in table.features] & names.doubtful] = Kind.KNOWN
    doubtful = np.flatnonzero(names.doubtful)
    if not doubtful.size:
        return table
    if roles.each_alone:
        # Too many to hold densely are chosen among by name, plain words first, so that their order is of no account.
        by_name = sorted(doubtful, key=lambda j: (not is_word(table.features[j]), table.features[j]))
        return _each_sample_alone(table, names, np.sort(by_name[:MAX_DOUBTFUL]))
    values = some_rows(table.values)
    reasons = _listed(table, doubtful, roles) | _totals(table, values, names, doubtful)
    rest = np.ones(len(table.features), bool)
    rest[list(reasons)] = False
    # Proportions that make a whole leave no room for anything else.
    if not is_closed(sum_of(values, rest), 1e-4):
        reasons = _by_evidence(table, values, names, np.flatnonzero(rest & names.doubtful)) | reasons
        for whole in (1, 100):
            outside = _outside_the_whole(values, whole, whole / 1000) or ()
            reasons = {j: _OVERFLOW for j in outside if names.doubtful[j]} | reasons
    odd = np.flatnonzero(names.odd) if names.uniform else ()
    if unsure := [table.features[j] for j in odd if j not in reasons and is_word(table.features[j])]:
        table = table.noting(f"{KEPT}: {some(unsure)}. --set-aside NAME overrules that.")
    return set_aside(table, dict(sorted(reasons.items())))


def _outside_the_whole(values: Matrix, whole: float, slack: float) -> list[int] | None:
    """The fewest features at the ends without which every sample sums to `whole`; None if there are no such."""
    count = values.shape[1]
    if values.shape[0] < ENOUGH or not (reach := min(MAX_AT_AN_END, count // 3)):
        return None
    first, last = (
        np.pad(dense(values[:, end]).cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
        for end in (np.arange(reach), count - 1 - np.arange(reach))
    )
    sums = np.asarray(values.sum(axis=1, dtype=np.float64))[:, None, None] - first[:, :, None] - last[:, None]
    fits = np.argwhere((np.abs(sums - whole) <= slack).all(axis=0))
    if not len(fits):
        return None
    before, after = min(fits.tolist(), key=sum)
    return [*range(before), *range(count - after, count)]


def without_named(table: Table, roles: Roles) -> Table:
    """Set aside the features that an option or a model names as metadata."""
    if not roles.aside:
        return table
    keys, kept = set(map(heading_key, roles.aside)), roles.kept
    named = [j for j, name in enumerate(table.features) if heading_key(name) in keys and name not in kept]
    return set_aside(table, dict.fromkeys(named, ""))


def without_metadata(table: Table, roles: Roles) -> Table:
    """Set aside the metadata among values that make no whole: what is named as such, and what plainly differs."""
    notes = tuple(
        note for note in table.notes if not str(note).startswith(KEPT)
    )  # They are judged anew here.
    table = without_named(replace(table, notes=notes), roles)
    others = np.flatnonzero([name not in roles.kept for name in table.features])
    # A model ignores the features that it doesn't know.
    signs = () if roles.each_alone else (_untransformed, _at_the_ends, _sum_of_the_rest)
    apart = {j: reason for sign in signs for j, reason in sign(table, others).items()}
    return set_aside(table, dict(sorted((apart | _listed(table, others, roles)).items())))


def _untransformed(table: Table, suspects: np.ndarray) -> dict[int, str]:
    """Values such as a BMI before or after CLR values or z-scores, where taxa too are named by plain words."""
    if table.kind != TRANSFORMED or len(table.samples) < ENOUGH:
        return {}
    known, names = np.nan_to_num(dense(some_rows(table.values))), judge_names(table.features, table.lineages)
    slack = ROUNDING * float(np.median(np.abs(known[known != 0]))) if known.any() else 0
    if (outside := _outside_the_whole(known, 0, slack)) is not None:
        return {j: _UNCENTRED for j in outside if names.doubtful[j] and j in suspects}
    are_centred = np.mean(np.abs(known.mean(axis=0)) < 0.1 * known.std(axis=0)) > 0.5  # As z-scores are
    if not (are_centred or are_organisms(table.features, table.lineages)):
        return {}
    apart = (names.doubtful if are_centred else names.odd) & (known >= 0).all(axis=0) & known.any(axis=0)
    usual = np.flatnonzero(~(apart & list(map(is_word, table.features))))
    return {j: _UNSIGNED for j in suspects if not usual[0] <= j <= usual[-1]}


def _sum_of_the_rest(table: Table, suspects: np.ndarray) -> dict[int, str]:
    """The first or last feature, if it is the others' sum. That of CLR values is zero, apart from rounding."""
    known = np.nan_to_num(dense(some_rows(table.values))).astype(np.float64)
    sums, slack = known.sum(axis=1), 0.01 * np.abs(known).mean(axis=1)
    ends = {0, known.shape[1] - 1}.intersection(suspects.tolist()) if min(known.shape) > 2 else ()
    return {j: _TOTAL for j in ends if (np.abs(2 * known[:, j] - sums) <= slack).all()}


def _at_the_ends(table: Table, suspects: np.ndarray) -> dict[int, str]:
    """Whole numbers such as a batch or a group before or after the measurements, and plain words beside lineages."""
    values = dense(some_rows(table.values))
    if len(values) < ENOUGH:
        return {}
    known = np.nan_to_num(values)
    # An instrument's large values may be rounded to whole numbers too.
    whole, names = (
        is_whole(known.T) & (known.max(axis=0) < 10_000),
        judge_names(table.features, table.lineages),
    )
    worded = names.odd & names.uniform & np.array(list(map(is_word, table.features)))
    worded &= not are_measured_ids(table)
    usual = np.flatnonzero(~(whole | worded))
    if 2 * len(usual) <= len(whole):
        return {}
    outer = [
        j for j in suspects if not usual[0] <= j <= usual[-1] and names.doubtful[j] and known[:, j].any()
    ]
    return {j: _WHOLE if whole[j] else _NAME for j in outer}


def _without_nameless_total(table: Table) -> Table:
    if len(table.features) < 3 or UNNAMED not in table.features:
        return table
    j = table.features.index(UNNAMED)
    is_total = np.allclose(2 * dense(table.values[:, [j]])[:, 0], table.totals(), rtol=1e-3)
    return set_aside(table, {j: _TOTAL}) if is_total else table


def may_be_metadata(features: Sequence[str], lineages: Sequence[Lineage] | None, roles: Roles) -> list[int]:
    """The features in which a gap, a word or a negative number shows metadata, and not a damaged table."""
    names = judge_names(features, lineages)
    asked, listed = set(map(heading_key, roles.aside)), set(map(heading_key, roles.headings))
    odd, doubtful = names.odd, names.doubtful
    return [
        j
        for j, (name, key) in enumerate(zip(features, map(heading_key, features), strict=True))
        if name not in roles.kept
        and (odd[j] or key in asked or (doubtful[j] and (key in listed or names_a_total(name))))
    ]


def _listed(table: Table, doubtful: np.ndarray, roles: Roles) -> dict[int, str]:
    keys = set(map(heading_key, roles.headings))
    shared = [j for j in doubtful if heading_key(table.features[j]) in keys] if keys else []
    # A sheet that repeats most of the table doesn't say which part is metadata.
    return dict.fromkeys(shared, _LISTED) if 2 * len(shared) <= len(table.features) else {}


def _totals(table: Table, values: Matrix, names: Names, doubtful: np.ndarray) -> dict[int, str]:
    """Features that are the sum or mean of the taxa or, where names don't show the taxa, of all the others."""
    parts = ~names.doubtful if names.among_taxa else np.ones(len(table.features), bool)
    sizes = np.asarray(values.sum(axis=0))
    largest = doubtful[np.argsort(-sizes[doubtful])[:3]]
    ends = doubtful[(doubtful < 3) | (doubtful >= len(parts) - 3)]
    found: dict[int, str] = {}
    for j in dict.fromkeys([*largest, *ends]):
        others = np.ones(len(parts), bool)
        others[[j, *found]] = False
        own = dense(values[:, [j]])[:, 0]
        hinted = names_a_total(table.features[j])
        if not own.any() or not (hinted or len(own) >= 3 or (names.odd[j] and own.max() >= 100)):
            continue
        for among in (others, others & parts, others & ~names.odd):
            sums, count = sum_of(values, among), int(np.count_nonzero(among))
            wholes = [sums, sums / max(1, count)] if hinted or count >= ENOUGH else [sums]
            if count >= (2 if hinted else 3) and any(
                np.allclose(own, whole, rtol=2e-3, atol=0) for whole in wholes
            ):
                found[j] = _TOTAL
        # A total may have been counted before some taxa were dropped.
        if hinted and (own >= 0.99 * sum_of(values, others & parts)).all():
            found[j] = _TOTAL
    return found


def _by_evidence(table: Table, values: Matrix, names: Names, doubtful: np.ndarray) -> dict[int, str]:
    if not names.among_taxa or (~names.doubtful).sum() < 2:
        return _decimals_among_counts(values, doubtful)
    taxa, own = ~names.doubtful, dense(values[:, doubtful])
    present, sums = own > 0, sum_of(values, taxa)
    reasons: dict[int, str] = {}

    def blame(guilty: np.ndarray, reason: str) -> None:
        for j in doubtful[guilty]:
            reasons.setdefault(j, reason)

    for reason, misfit in _misfits(values, taxa, own).items():
        if reason == _DECIMALS or sums.max() < 102:
            blame(2 * misfit.sum(axis=0) > present.sum(axis=0), reason)
    odd = names.odd[doubtful]
    words = np.array([is_word(table.features[j]) for j in doubtful], bool)
    first, last = np.flatnonzero(taxa)[[0, -1]]
    before, after = doubtful < first, doubtful > last
    if is_closed(sums, 1e-4):
        blame((own > 0.01 * sums[:, None]).any(axis=0), _OVERFLOW)
    if len(own) >= ENOUGH:
        if 2 * taxa.sum() > len(taxa):
            blame(words & (own >= sums[:, None]).all(axis=0), _LARGER)
        if is_whole(values[:, taxa]).mean() < 0.1:
            blame(odd & is_whole(own.T) & (present.sum(axis=0) >= 5), _WHOLE)
        blame(odd & _are_codes(own), _CODES)
        if (suspects := odd & words & present.all(axis=0)).any():
            blame(suspects & _are_steady(own, values[:, taxa]), _STEADY)
    blame(np.array([table.features[j].startswith("#") for j in doubtful], bool), _NAME)  # As in #CLASS
    if names.uniform and len(own) >= ENOUGH:
        # A taxon can have an odd name too, so this also has to stand at an end and lack the taxa's zeros.
        usual = np.quantile(np.asarray((values[:, taxa] > 0).sum(axis=0)), 0.75)
        is_fuller = (present.sum(axis=0) > usual) & (words | present.all(axis=0))
        blame(odd & (before | after) & is_fuller, _NAME)
    # Metadata stands together at one end of a table, so one column of it tells on its neighbours.
    for end in (before, after):
        if table.sheet or not reasons.keys().isdisjoint(doubtful[end]):
            blame(end & odd & words & (present.mean(axis=0) > 0.2), _NAME)
    return reasons


def _decimals_among_counts(values: Matrix, doubtful: np.ndarray) -> dict[int, str]:
    """Where names say nothing, as with fungi, a few features of decimals still stand out among counts."""
    used, decimal = np.asarray(values.sum(axis=0)) > 0, ~is_whole(values.T)
    if 10 * decimal.sum() > used.sum() or values.shape[0] < ENOUGH:
        return {}
    return dict.fromkeys(doubtful[decimal[doubtful]], _DECIMALS)


def _misfits(values: Matrix, taxa: np.ndarray, own: np.ndarray) -> dict[str, np.ndarray]:
    """For each reason that one sample can show alone, the cells of `own` that it rules out."""
    known = values[:, taxa]
    sums, whole = sum_of(values, taxa)[:, None], is_whole(known)[:, None]
    several = count_taxa(known)[:, None] >= 3
    # Shallow counts can sum to 100 or less, and so can the percentages of a sample with 1% of known taxa.
    in_percent = np.isclose(np.asarray(values.sum(axis=1))[:, None], 100, rtol=0.002)
    fractions = ~whole & ~in_percent & (sums > 0.9) & (sums < 1.02) & (own + sums > 1.05)
    percentages = ~whole & (sums > 90) & (sums < 102) & (own + sums > 105)
    return {
        _DECIMALS: whole & several & (sums > 102) & (own != own.round()),
        _OVERFLOW: fractions | percentages,
    }


def _are_codes(own: np.ndarray) -> np.ndarray:
    """Which columns keep to a few whole values. Reads are drawn by chance, so a taxon's counts don't."""
    codes = np.zeros(own.shape[1], bool)
    for k in np.flatnonzero(is_whole(own.T) & ((own > 0).sum(axis=0) >= ENOUGH)):
        levels, uses = np.unique(own[:, k], return_counts=True)
        if len(levels) <= 6 and uses.min() > 1:
            # The Poisson chance that counts with this mean never pass the top level, or fall between the levels.
            mean = max(own[:, k].mean(), -np.log(uses[0] / len(own)) if levels[0] == 0 else 0)
            chance = sum(np.exp(level * np.log(mean) - mean - lgamma(level + 1)) for level in levels.tolist())
            codes[k] = min(1, chance) ** len(own) < 0.01
    return codes


def _are_steady(own: np.ndarray, taxa: Matrix) -> np.ndarray:
    """Which columns vary, in proportion to their size, half as much as the steadiest taxa do."""
    common = dense(taxa[:, np.asarray((taxa > 0).sum(axis=0)) > taxa.shape[0] / 2])
    if common.shape[1] < 5:
        return np.zeros(own.shape[1], bool)
    spread, usual = (x.std(axis=0) / np.maximum(x.mean(axis=0), 1e-30) for x in (own, common))
    return np.asarray(spread < min(0.5, 0.6 * np.quantile(usual, 0.1)))


def _each_sample_alone(table: Table, names: Names, doubtful: np.ndarray) -> Table:
    """For a model, judge a cell by its own sample only, so that a sample scores the same in any company."""
    taxa = ~names.doubtful
    own = dense(table.values[:, doubtful])
    sums = sum_of(table.values, taxa)[:, None]
    ruled_out = np.zeros(own.shape, bool)
    for start in range(0, len(own) if names.among_taxa else 0, 1000):
        rows = slice(start, start + 1000)
        ruled_out[rows] = np.logical_or(*_misfits(table.values[rows], taxa, own[rows]).values())
    others = np.asarray(table.values.sum(axis=1, dtype=np.float64))[:, None] - own
    ruled_out |= (sums > 0) & (
        np.isclose(own, sums, rtol=2e-3, atol=0) | np.isclose(own, others, rtol=2e-3, atol=0)
    )
    ruled_out |= [names_a_total(table.features[j]) for j in doubtful] & (own >= 0.99 * sums)
    if names.uniform:  # What dwarfs the taxa may be a flood of foreign reads, which the model should see.
        ruled_out |= [is_word(table.features[j]) for j in doubtful] & (own < 100 * sums)
    everywhere = (ruled_out | (own == 0)).all(axis=0) & ruled_out.any(axis=0)
    if (partly := ruled_out.any(axis=0) & ~everywhere).any():
        rows_, columns = np.nonzero(ruled_out & partly)
        cells = sparse.csr_array((own[rows_, columns], (rows_, doubtful[columns])), shape=table.values.shape)
        left = table.values - cells
        if sparse.issparse(left):
            left.eliminate_zeros()
        shown = some(table.features[j] for j in doubtful[partly])
        table = replace(table, values=left).noting(
            f"Values of {shown} that can't be abundances were left out."
        )
    return set_aside(
        table, dict.fromkeys(doubtful[everywhere], "The values or names don't fit among the taxa")
    )
