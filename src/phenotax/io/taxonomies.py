"""Lineages from what a file says of its features: a column for each rank, or one of whole lineages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from phenotax.data.numerals import NUMBER
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.headings import LINEAGE_HEADER, is_taxonomic
from phenotax.io.organisms import are_taxa, spread
from phenotax.io.text.values import as_text
from phenotax.notices.notice import Notice
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import LETTERS, RANK_NAMES, Lineage
from phenotax.taxa.resolver import DOMAINS


def lineages_in(about: pd.DataFrame) -> list[Lineage] | None:
    """Each row's lineage, if any columns give it."""
    headings = list(map(str, about))

    def texts(j: int) -> list[str]:
        return list(map(as_text, about.iloc[:, j].tolist()))

    ranked = [j for j, name in enumerate(headings) if name.lower() in RANK_NAMES]
    joined = [j for j, name in enumerate(headings) if LINEAGE_HEADER.fullmatch(name)]
    joined += [j for j in range(len(headings)) if j not in ranked and _are_lineages(about.iloc[:, j])]
    lineages: list[Lineage] = []
    if ranked[1:] or (ranked and not joined):
        ranks, columns = [headings[j].lower() for j in ranked], list(map(texts, ranked))
        # Compounds have a class too, and a kingdom or a species.
        names = [name for column in columns for name in dict.fromkeys(column) if name]
        if {"phylum", "genus", "rank2"}.intersection(ranks) or are_taxa(names):
            lineages = from_ranks(ranks, columns)
    elif headings and about.columns.astype(str).str.fullmatch(r"(?:ta|V)\d+").all():  # R's names for none
        lineages = [
            parse_lineage(";".join(row)) for row in zip(*map(texts, range(len(headings))), strict=True)
        ]
    for j in joined:
        lineages = lineages if any(lineages) else list(map(parse_lineage, texts(j)))
    return lineages if any(lineages) else None


def _are_lineages(column: pd.Series) -> bool:
    cells = [cell for cell in spread(column, 50) if isinstance(cell, str) and (";" in cell or "__" in cell)]
    return any(not DOMAINS.isdisjoint(x := parse_lineage(cell)) or (x and "__" in cell[:5]) for cell in cells)


def from_ranks(headings: Sequence[str], columns: Sequence[Sequence[str]]) -> list[Lineage]:
    """Lineages from one column a rank, with its heading in lower case."""
    order = sorted(range(len(headings)), key=lambda j: (RANK_NAMES[headings[j]], headings[j] == "kingdom"))
    rows = zip(*(columns[j] for j in order), strict=True)
    if all(heading[-1].isdigit() for heading in headings):  # Rank1, Rank2 and so on give only an order.
        return [parse_lineage(";".join(row)) for row in rows]
    letters = [LETTERS[RANK_NAMES[headings[j]]] for j in order]
    bare = ([name.split("__", 1)[-1] for name in row] for row in rows)
    return [parse_lineage(";".join(map("{}__{}".format, letters, row))) for row in bare]


def taxonomy_of(cells: pd.DataFrame, source: str) -> dict[str, Lineage] | None:
    """Each feature's lineage, from text with a column of IDs; None if that is no taxonomy."""
    if cells.shape[1] > 1 and _are_lineages(cells.columns[1:2].to_series()):  # QIIME 2's header is optional.
        cells = pd.DataFrame([cells.columns, *cells.to_numpy()], dtype=object)
    # MicrobiomeAnalyst heads its IDs #TAXONOMY.
    others = [name for name in cells if not is_taxonomic(str(name))] or list(cells.columns[:1])
    others = [name for name in others if not _are_lineages(cells[name])]
    if not others or not (lineages := lineages_in(cells)):
        return None
    ids = max(others, key=lambda name: sum(not NUMBER.fullmatch(x) for x in set(cells[name])))
    found: dict[str, Lineage] = {}
    for feature, lineage in zip(cells[ids], lineages, strict=True):
        if found.setdefault(feature, lineage) != lineage:
            raise InputError(f"{source} gives {feature!r} two lineages. Keep one row for each feature.")
    return found


def with_taxonomy(table: Table, taxonomy: Mapping[str, Lineage]) -> Table:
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
        table = table.noting(Notice("taxonomy-lacks", features=absent))
    return replace(table, lineages=tuple(new or old for new, old in zip(found, table.lineages, strict=True)))
