"""Long tables, with a row for each feature in each sample, as phyloseq's psmelt and pandas' melt give."""

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.identifiers import ID_HEADER
from phenotax.data.matrices import dense
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.headings import FEATURE_HEADER, VALUE_HEADER, is_taxonomic
from phenotax.io.layout import Layout
from phenotax.io.organisms import Sign, are_taxa, sign_of
from phenotax.io.parts import Draft, text_columns
from phenotax.io.request import Request
from phenotax.io.stacking import DENSE_CELLS
from phenotax.io.text.values import Written, read_numbers
from phenotax.notices.notice import Notice
from phenotax.taxa.names import is_opaque

MAX_COLUMNS = 1000


def pivot(layout: Layout, request: Request) -> Draft | None:
    """The draft of a long table; None unless two of its columns key its values."""
    header, source = layout.header, layout.part.source
    if (value := _value_column(layout)) is None:
        return None
    cells = text_columns(layout.columns(sorted({*layout.text, *layout.numeric} - {value})))
    if (keys := _keys(cells, request)) is None:
        return None
    (rows, samples), (columns, features) = (pd.factorize(cells[key]) for key in keys)
    column, written = read_numbers(layout.body, len(header), [value])
    numbers, shape = dense(column)[:, 0], (len(samples), len(features))
    is_plain, repeats = bool((numbers >= 0).all()), cells[cells.duplicated(list(keys))]
    if len(repeats) and (
        not is_plain or not are_taxa(list(features)) or repeats[keys[1]].map(is_opaque).any()
    ):
        sample, feature = repeats.iloc[0][list(keys)]
        raise InputError(
            f"{source} lists {feature!r} twice for sample {sample!r}. Keep one row for each, and give different"
            " features different names."
        )
    if is_plain and request.values != "transformed":
        values = sparse.csr_array((numbers, (rows.astype(np.int32), columns.astype(np.int32))))
        values, written = values.toarray() if shape[0] * shape[1] <= DENSE_CELLS else values, None
    else:  # A pair with no row is then missing, and not zero.
        limits.check(source, "values", shape[0] * shape[1])
        values, codes, lines = np.full(shape, np.nan), np.full(shape, -1), np.zeros(shape, int)
        values[rows, columns] = numbers
        if written:
            codes[rows, columns], lines[rows, columns] = written.codes[:, 0], written.lines[:, 0]
            written = Written(codes, np.append(written.texts, ""), lines)
    of_samples, of_features = (_constant(cells, *pair) for pair in zip(keys, (rows, columns), strict=True))
    of_samples = of_samples[
        [name for name in of_samples if name not in of_features or not is_taxonomic(name)]
    ]
    of_features = of_features[[name for name in of_features if name not in of_samples]]
    notes = (Notice("repeats-summed", features=list(repeats[keys[1]].unique())),) if len(repeats) else ()
    return Draft(source, "table (long)", values, of_samples, of_features, notes=notes, written=written)


def _value_column(layout: Layout) -> int | None:
    """The one column that would hold the abundances, if the table is long."""
    header, numeric = layout.header, layout.numeric
    if not 3 <= len(header) + len(layout.index) <= MAX_COLUMNS:
        return None
    named = sorted(
        (j for j in numeric if VALUE_HEADER.fullmatch(header[j])), key=lambda j: "bund" not in header[j]
    )
    found = named or (numeric if len(numeric) == 1 else [])
    # A wide table may have a column of reads beside its taxa.
    return found[0] if found and sum(sign_of(header[j]) <= Sign.MICROBE for j in numeric) < 2 else None


def _keys(cells: pd.DataFrame, request: Request) -> tuple[str, str] | None:
    """The columns of samples and of features. Each repeats and, unless the table is faulty, no pair of them does."""
    sizes = cells.nunique()
    own = {name: list(cells[name].unique()) for name in cells if name}
    headed = [name for name in own if ID_HEADER.fullmatch(name) and name.lower() not in ("id", "index")]
    taxa = [name for name in own if name not in headed and (is_taxonomic(name) or are_taxa(own[name][:200]))]
    features = taxa + [name for name in own if FEATURE_HEADER.fullmatch(name)]
    repeating = [name for name in own if name not in features and 2 * sizes[name] <= len(cells)]

    def as_samples(name: str) -> tuple[int, ...]:
        return name in headed, sum(cell in request.sample_hint for cell in own[name]), sizes[name]

    def as_features(name: str) -> tuple[int, ...]:  # Retention times key the rows as well as names do.
        is_text = not NUMBER.fullmatch(own[name][0])
        return name in taxa or is_text, sizes[name], name in features, not is_taxonomic(name)

    for sample in sorted({*repeating, *(x for x in headed if sizes[x] < len(cells))}, key=as_samples)[::-1]:
        is_alone = sample in headed and sizes[sample] == 1
        rivals = [name for name in (own if sample in headed else features) if name != sample]
        rivals = [name for name in rivals if sizes[name] < len(cells) or is_alone]
        keys = [name for name in rivals if not cells.duplicated([sample, name]).any()]
        if keys or (rivals and sample in headed and sample in repeating):
            return sample, max(keys or [name for name in rivals if name in taxa] or rivals, key=as_features)
    return None


def _constant(cells: pd.DataFrame, key: str, codes: np.ndarray) -> pd.DataFrame:
    """The columns that have one value for each value of the key, indexed by that."""
    first = np.unique(codes, return_index=True)[1]
    steady = [name for name, x in cells.items() if (x.to_numpy()[first][codes] == x.to_numpy()).all()]
    return cells[steady].iloc[first].set_index(key)
