"""Kraken reports: six or eight columns, KrakenUniq's, and those combined by KrakenTools."""

import re
from dataclasses import dataclass, field

import numpy as np

from phenotax.errors import InputError
from phenotax.formats.grid import Grid
from phenotax.formats.request import Request, checked, sample_name
from phenotax.formats.values import read_values
from phenotax.ranks import ALL
from phenotax.table import Table
from phenotax.taxonomy import (
    GENUS,
    LETTERS,
    RANK_NAMES,
    RANKS,
    SPECIES,
    Lineage,
    clade_name,
    is_binomial,
    parse_lineage,
    parse_name,
)

_ROW = re.compile(r"[\d.,]+%?(?:\t\d+){2}(?:(?:\t\d+){2})?\t(?:[A-Z]\d*|-|\d{0,2})\t\d+\t\W*[^\W\d].*")
_LEVELS = {letter.upper(): level for level, letter in enumerate(LETTERS[: SPECIES + 1])} | RANK_NAMES
_DOMAINS = ("Bacteria", "Archaea", "Eukaryota", "Viruses")
FORMAT = "Kraken report"


@dataclass(frozen=True, slots=True)
class _Node:
    indent: int
    parent: "_Node | None"
    names: Lineage
    level: int | None


@dataclass
class _Tree:
    """The taxa seen so far, by taxid and indented name. Reports of one database mostly repeat them."""

    features: dict[tuple[str, str], str] = field(default_factory=dict)
    nodes: dict[tuple[str, str], _Node] = field(default_factory=dict)
    lineages: dict[str, Lineage] = field(default_factory=dict)

    def name(self, codes: list[str], taxids: list[str], names: list[str]) -> list[str]:
        """Each row's feature, with its lineage taken from the indentation."""
        features: list = list(map(self.features.get, zip(taxids, names, strict=True)))
        if all(features):
            return features
        uncoded = _LEVELS.keys().isdisjoint(set(codes) - {"D"})
        for i in [i for i, feature in enumerate(features) if feature is None]:
            key = taxids[i], names[i]
            indent, name = len(names[i]) - len(names[i].lstrip()), names[i].strip()
            parent = self.nodes[taxids[i - 1], names[i - 1]] if i else None
            while parent and parent.indent >= indent:
                parent = parent.parent
            above = parent.names if parent else ()
            code = codes[i].strip()
            level = _level(code, name, parent)
            if level is None and (uncoded or not code):
                level = _guess(name, above, "".join(names[i + 1 : i + 2]).strip())
            if level is not None and level < len(above):
                level = None
            if level is not None:
                above += ("",) * (level - len(above)) + (re.sub(r"^[a-z]__", "", name),)
            self.nodes[key] = _Node(indent, parent, above, level)
            feature = clade_name(above, key[0].strip(), unranked=name if level is None else "")
            features[i] = self.features[key] = feature
            self.lineages[feature] = parse_lineage(feature)
        return features


def _level(code: str, name: str, parent: _Node | None) -> int | None:
    """A row's rank. Newer databases give domains no code, and GTDB's put the rank in the name."""
    if code in _LEVELS and code != "kingdom":
        return _LEVELS[code]
    if name[1:3] == "__" and (depth := parse_name(name).depth):
        return depth - 1
    if parent and parent.level == SPECIES:
        return SPECIES + 1
    return 0 if name in _DOMAINS else None


def _guess(name: str, above: Lineage, following: str) -> int | None:
    """A rank from the form of a name, for a report that has no codes."""
    if " " in name:
        return SPECIES if is_binomial(name) and (len(above) > GENUS or name.count(" ") == 1) else None
    if following.startswith(f"{name} ") and is_binomial(following):
        return GENUS
    if name.endswith(("ales", "aceae")):
        return RANKS.index("order" if name.endswith("ales") else "family")
    return len(above) if len(above) in (1, 2, GENUS) and not name.endswith("ati") else None


def read(grid: Grid, request: Request) -> Table | None:
    """Clade reads at every rank: the direct reads omit descendants, and the percentages are rounded."""
    first = grid.row(0)
    if _ROW.fullmatch("\t".join(first)):
        return _report(grid, request, len(first), (1,), (-3, -2, -1), [sample_name(grid.source)])
    if (row := grid.find("taxreads", "taxid", "taxname")) is not None:
        return _report(grid.below(row), request, 9, (1,), (7, 6, 8), [sample_name(grid.source)])
    if (row := grid.find("perc", "tot_all", "lvl_type")) is not None:
        return _combined(grid, row, request)
    if grid.lines[0].startswith("#Number of Samples"):  # A line for each sample can push the header far down.
        row = next((i for i, line in enumerate(grid.lines) if line.startswith("#perc")), None)
        return None if row is None else _combined(grid, row, request)
    rows = [
        i for i, cells in enumerate(grid.head) if len(cells) in (6, 8) and _ROW.fullmatch("\t".join(cells))
    ]
    if rows and grid.head[rows[0]][-1] in ("unclassified", "root"):  # Below a title or a header
        return read(grid.below(rows[0] - 1), request)
    return None


def _combined(grid: Grid, row: int, request: Request) -> Table:
    header = grid.row(row)
    files = {cells[0][1:]: cells[1] for cells in map(grid.row, range(row)) if len(cells) > 1}
    columns = [j for j, name in enumerate(header) if name.endswith("_all") and name != "tot_all"]
    if not columns:
        raise InputError(f"{grid.source} has only totals. Combine the reports without --only-combined.")
    labels = [header[j].removesuffix("_all") for j in columns]
    # Names given with --sample-names stand in the header; otherwise it has S1, S2 and so on.
    numbered = labels == [f"S{k}" for k in range(1, len(labels) + 1)]
    samples = [files.get(label, label).rsplit("/", 1)[-1] if numbered else label for label in labels]
    return _report(grid.below(row), request, len(header), tuple(columns), (-3, -2, -1), samples)


def _report(
    body: Grid,
    request: Request,
    width: int,
    counts: tuple[int, ...],
    text: tuple[int, ...],
    samples: list[str],
) -> Table:
    columns = body.columns(width)
    tree = request.memo.setdefault(FORMAT, _Tree())
    features = tree.name(*(columns[j] for j in text))
    try:
        values = np.array([columns[j] for j in counts], dtype=np.int64).astype(np.float64)
    except (ValueError, OverflowError):
        values = read_values(body, [f"{j + 1}" for j in range(width)], counts, width - 1).T
    lineages = list(map(tree.lineages.__getitem__, features))
    return checked(
        values, samples, features, lineages, source=body.source, format=FORMAT, unit="counts", rank=ALL
    )
