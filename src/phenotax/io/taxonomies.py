"""Taxonomy files, which give each feature's lineage: QIIME 2's, mothur's, or one column a rank."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.io.containers.contents import taxa_in
from phenotax.io.layout import LINEAGE_HEADER
from phenotax.io.orientation import is_known
from phenotax.io.sheets import as_text, frame_sheet, grid_sheet
from phenotax.io.text.grid import Grid, to_grid
from phenotax.io.text.opening import Blob, decode, open_file
from phenotax.io.text.values import read_columns
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import LETTERS, RANK_NAMES, Lineage

ARTIFACT = "FeatureData[Taxonomy]"


def read_taxonomy(source: Any) -> dict[str, Lineage]:
    """Each feature's lineage, from a file, a DataFrame, a Series or a mapping of IDs to lineages."""
    if isinstance(source, Mapping):
        return {
            as_text(name): parse_lineage(x) if isinstance(x, str) else tuple(x) for name, x in source.items()
        }
    if isinstance(source, pd.DataFrame | pd.Series):
        found, name = _from_cells(frame_sheet(source).cells, "The taxonomy"), "The taxonomy"
    else:
        found, name = taxonomy_in(open_file(Path(source), _like_a_taxonomy)), str(source)
    if found is None:
        raise InputError(
            f"{name} is not a taxonomy. It needs feature IDs, and either a column of lineages called Taxon or "
            "one column a rank (Kingdom, Phylum and so on)."
        )
    return found


def _like_a_taxonomy(grid: Grid) -> bool:
    """Whether a sheet of a workbook has lineages or ranks beside its IDs."""
    names = (name for row in grid.head[:3] for name in row[1:])
    return any(name.lower() in RANK_NAMES or LINEAGE_HEADER.fullmatch(name) for name in names)


def taxonomy_in(file: Grid | Blob) -> dict[str, Lineage] | None:
    """The lineages in an opened file; None if it is no taxonomy."""
    if isinstance(file, Blob):
        if file.artifact != ARTIFACT:
            about = taxa_in(file)
            return None if about is None else _from_cells(frame_sheet(about).cells, file.source)
        file = to_grid(decode(file.data, file.source), file.source)
    if not file:
        return None
    first = file.head[0]
    if len(first) > 1 and any(parse_lineage(first[1])[:1]):  # QIIME 2's header is optional.
        return _from_cells(
            pd.DataFrame(dict(zip(("id", "taxon"), read_columns(file, [0, 1]), strict=True))), file.source
        )
    return _from_cells(grid_sheet(file).cells, file.source)


def _from_cells(cells: pd.DataFrame, source: str) -> dict[str, Lineage] | None:
    headers = [str(header) for header in cells]
    columns = [cells.iloc[:, j].tolist() for j in range(len(headers))]
    ranked = [j for j, header in enumerate(headers) if header.lower() in RANK_NAMES]
    joined = [j for j, header in enumerate(headers) if LINEAGE_HEADER.fullmatch(header)]
    joined += [
        j
        for j, texts in enumerate(columns)
        if any((";" in x or "__" in x) and parse_lineage(x) for x in texts[:50])
    ]
    if len(ranked) > 1:
        used, lineages = ranked, from_ranks([headers[j] for j in ranked], [columns[j] for j in ranked])
    elif joined:
        used, lineages = joined[:1], [parse_lineage(text) for text in columns[joined[0]]]
    else:
        return None
    others = [j for j in range(len(headers)) if j not in used]
    if not others or not any(lineages):
        return None
    ids = columns[max(others, key=lambda j: sum(not _is_score(x) for x in set(columns[j])))]
    found: dict[str, Lineage] = {}
    for feature, lineage in zip(ids, lineages, strict=True):
        if found.setdefault(feature, lineage) != lineage:
            raise InputError(f"{source} gives {feature!r} two lineages. Keep one row for each feature.")
    return found


def _is_score(cell: str) -> bool:
    return cell.replace(".", "", 1).replace(",", "", 1).isdigit()


def are_ranks(headers: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether columns headed as ranks hold taxa. Compounds have a class too, and a kingdom or species."""
    ranks = {header.lower() for header in headers}
    if "class" not in ranks or ranks & {"phylum", "genus"}:
        return True
    names = list(dict.fromkeys(name for column in columns for name in column if name))[:200]
    return 4 * sum(map(is_known, names)) > len(names)


def from_ranks(headers: Sequence[str], columns: Sequence[Sequence[str]]) -> list[Lineage]:
    """Lineages from one column a rank."""
    order = sorted(
        range(len(headers)), key=lambda j: (RANK_NAMES[headers[j].lower()], headers[j].lower() == "kingdom")
    )
    letters = [LETTERS[RANK_NAMES[headers[j].lower()]] for j in order]
    bare = [[name.split("__", 1)[-1] for name in columns[j]] for j in order]
    if all(header[-1].isdigit() for header in headers):  # Rank1, Rank2 and so on give only an order.
        return [parse_lineage(";".join(row)) for row in zip(*(columns[j] for j in order), strict=True)]
    return [parse_lineage(";".join(map("{}__{}".format, letters, row))) for row in zip(*bare, strict=True)]


def by_named_ranks(ranks: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Lineage] | None:
    """Lineages from lists of names whose places have these ranks, of which some may be unranked clades."""
    kept = [j for j, rank in enumerate(ranks) if rank.lower() in RANK_NAMES]
    columns = [[row[j] if j < len(row) else "" for row in rows] for j in kept]
    return from_ranks([ranks[j] for j in kept], columns) or None


def with_taxonomy(table: Table, taxonomy: dict[str, Lineage]) -> Table:
    """The table with these lineages. A feature that isn't listed keeps its own."""
    found = [taxonomy.get(feature) for feature in table.features]
    if None in found:  # R may have changed the names on one side.
        loose = {spelling(feature): lineage for feature, lineage in taxonomy.items()}
        if len(loose) == len(taxonomy):
            found = [loose.get(spelling(feature)) for feature in table.features]
    absent = [feature for feature, lineage in zip(table.features, found, strict=True) if lineage is None]
    if len(absent) == len(found):
        raise InputError(
            f"No feature of {table.source} ({some(table.features, 2)}) is in the taxonomy ({some(taxonomy, 2)}). "
            "Give --taxonomy the file that was made with this table."
        )
    if absent:
        table = table.noting(f"The taxonomy lacks {counted(len(absent), 'feature')}: {some(absent)}.")
    return replace(table, lineages=tuple(new or old for new, old in zip(found, table.lineages, strict=True)))
