"""Long tables, with a row for each feature in each sample, as phyloseq's psmelt and pandas' melt give."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.identifiers import ID_HEADER
from phenotax.data.numerals import NUMBER
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.audit.aside import with_columns
from phenotax.io.audit.values import are_organisms, kind_of
from phenotax.io.layout import LINEAGE_HEADER, is_annotation
from phenotax.io.merge import DENSE_CELLS
from phenotax.io.orientation import FEATURE_HEADER, is_feature, is_known
from phenotax.io.request import Request, checked
from phenotax.io.taxonomies import are_ranks, from_ranks
from phenotax.taxa.names import is_opaque, parse_lineage
from phenotax.taxa.ranks import RANK_NAMES

_VALUE = re.compile(
    r"(?:read[ _.]?)?counts?|reads|(?:rel(?:ative)?[ _.]?)?abund(?:ance)?|value|percent(?:age)?|fraction"
    r"|freq(?:uency)?|proportion|(?:peak[ _.]?)?area|intensity|concentration",
    re.IGNORECASE,
)


def value_column(header: Sequence[str], numeric: Sequence[int]) -> int | None:
    """The one column that would hold the abundances, if the table is long."""
    named = [j for j in numeric if _VALUE.fullmatch(header[j])]
    found = sorted(named, key=lambda j: "abund" not in header[j].lower()) or (
        numeric if len(numeric) == 1 else []
    )
    if not found or not 3 <= len(header) <= 1000:
        return None
    # A wide table may have a column of reads beside its taxa.
    return None if sum(is_known(header[j]) for j in numeric) > 1 else found[0]


def pivot(
    cells: pd.DataFrame, values: Callable[[bool], np.ndarray], source: str, request: Request
) -> Table | None:
    """The table whose other columns are these `cells` of text; None unless two of them key the values.

    `values` is told whether they may have gaps, as those of anything but taxa may.
    """
    if (keys := _keys(cells, request)) is None:
        return None
    sample, feature = keys
    (rows, samples), (columns, features) = pd.factorize(cells[sample]), pd.factorize(cells[feature])
    twice = cells.duplicated([sample, feature])
    limits.check(source, "samples", len(samples))
    numbers = values(not _holds_organisms(cells[feature]))
    matrix = sparse.csr_array((numbers, (rows.astype(np.int32), columns.astype(np.int32))))
    matrix.eliminate_zeros()
    is_small = len(samples) * len(features) <= DENSE_CELLS
    matrix = matrix.toarray() if is_small else matrix
    if twice.any() and (
        any(map(is_opaque, cells[feature][twice].unique()))
        or not _names_features(cells[feature])
        or (request.values or kind_of(matrix, list(features), None)[0]) != "shares"
    ):
        first = cells[twice].iloc[0]
        raise InputError(
            f"{source} lists {first[feature]!r} twice for sample {first[sample]!r}. Keep one row for each, and give"
            " different features different names."
        )
    if (bad := ~(numbers >= 0)).any() and twice.any():  # Summing could hide it.
        row = int(bad.argmax())
        checked(numbers[[row], None], [samples[rows[row]]], [features[columns[row]]], source=source)
    if bad.any() or request.values == "transformed":  # A pair with no row is then missing, and not zero.
        limits.check(source, "values", len(samples) * len(features))
        matrix = np.full(matrix.shape, np.nan)
        matrix[rows, columns] = numbers
    of_sample, of_feature = (_constant(cells, codes) for codes in (rows, columns))
    ranked = [name for name in of_feature if name.lower() in RANK_NAMES]
    joined = [name for name in of_feature if LINEAGE_HEADER.fullmatch(name) and name != feature]
    ranks = [of_feature[name] for name in ranked]
    lineages = from_ranks(ranked, ranks) if ranked and are_ranks(ranked, ranks) else None
    lineages = [parse_lineage(text) for text in of_feature[joined[0]]] if joined else lineages
    parts = matrix, list(samples), list(features)
    table = checked(
        *parts,
        lineages if lineages and any(lineages) else None,
        source=source,
        format="table (long)",
        any_values=True,
    )
    if twice.any():
        table = table.noting(f"Rows with the same {sample!r} and {feature!r} were summed.")
    about = [
        (name, x) for name, x in of_sample.items() if name and name != sample and not is_annotation(name)
    ]
    return with_columns(table, about)


def _keys(cells: pd.DataFrame, request: Request) -> tuple[str, str] | None:
    """The columns of samples and of features. Each repeats, and no pair of them does."""
    sizes = cells.nunique()

    def names_samples(name: str) -> bool:
        return bool(ID_HEADER.fullmatch(name)) and name.lower() not in ("", "id", "index")

    taxa = [name for name in cells if _names_features(cells[name]) and not names_samples(name)]
    others = [
        name for name in cells if name not in taxa and not is_annotation(name) and sizes[name] < len(cells)
    ]
    hinted = {name: sum(cell in request.sample_hint for cell in cells[name].unique()) for name in others}
    for sample in sorted(
        others, key=lambda name: (names_samples(name), hinted[name], sizes[name]), reverse=True
    ):
        named = names_samples(sample)
        if not named and 2 * sizes[sample] > len(cells):
            continue
        options = taxa or [name for name in cells if named and name != sample and name]
        if named and taxa and not any(_holds_organisms(cells[name]) for name in taxa):
            # A pathway or a class may only group the compounds that another column names.
            finest = max(sizes[taxa])
            options = taxa + [name for name in others if name != sample and name and sizes[name] > finest]
        options = [name for name in options if sizes[name] < len(cells) or (named and sizes[sample] == 1)]
        keys = [name for name in options if not cells.duplicated([sample, name]).any()]
        if keys or (named and options and 2 * sizes[sample] <= len(cells)):
            # Retention times key the rows as well as names do.
            return sample, max(
                keys or taxa or options,
                key=lambda name: (
                    name in taxa or not NUMBER.fullmatch(cells[name].iloc[0]),
                    sizes[name],
                    name.lower() not in RANK_NAMES,
                ),
            )
    return None


def _names_features(column: pd.Series) -> bool:
    """Whether a column is headed as features are, or holds what are surely taxa."""
    taxa, heading = np.mean([is_feature(cell) for cell in column.unique()[:50]]) > 0.5, str(column.name)
    return bool(taxa or FEATURE_HEADER.fullmatch(heading) or heading.lower() in RANK_NAMES)


def _holds_organisms(column: pd.Series) -> bool:
    return are_organisms(list(column.unique()[:200]), None)


def _constant(cells: pd.DataFrame, codes: np.ndarray) -> dict[str, list[str]]:
    """The columns that have one value for each code, with those values."""
    first = np.unique(codes, return_index=True)[1]
    columns = {name: cells[name].to_numpy() for name in cells}
    return {name: list(x[first]) for name, x in columns.items() if (x[first][codes] == x).all()}
