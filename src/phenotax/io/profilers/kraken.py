"""Kraken reports: six or eight columns, KrakenUniq's, and those combined by KrakenTools."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.profilers import sourmash
from phenotax.io.request import Request, checked, sample_name
from phenotax.io.text.grid import Grid, filled
from phenotax.io.text.values import read_integers
from phenotax.taxa.names import clade_name, parse_lineage, parse_name
from phenotax.taxa.ranks import ALL, GENUS, LETTERS, RANK_NAMES, RANKS, SPECIES, Lineage
from phenotax.taxa.resolver import is_binomial

_COUNT = r"\t\d[\d.,eE+ ]*"
_ROW = re.compile(
    rf"\d[\d.,eE+%-]*(?:{_COUNT}{_COUNT}){{1,2}}\t(?:[A-Z]\d*|-|\d{{0,2}}){_COUNT}\t\W*[^\W\d].*"
)
_LEVELS = {letter.upper(): level for level, letter in enumerate(LETTERS[: SPECIES + 1])} | RANK_NAMES
_DOMAINS = ("Bacteria", "Archaea", "Eukaryota", "Viruses")
FORMAT = "Kraken report"


class _Node(NamedTuple):
    written: str  # The name with its indentation
    indent: int
    parent: "_Node | None"
    names: Lineage
    level: int | None


class _Tree:
    """The taxa of one database that have been seen. Its reports mostly repeat them, so each is parsed once."""

    def __init__(self) -> None:
        self.nodes: list[_Node] = []
        self.taxids = pd.Index([], dtype=np.int64)
        self.features = np.empty(0, dtype=object)
        self.lineages = np.empty(0, dtype=object)

    def agrees(self, report: "_Report", places: np.ndarray) -> bool:
        """Whether a report's taxids mean the same here. Custom databases each number their own taxa."""
        known = np.flatnonzero(places >= 0)
        spread = [*known[:: 1 + len(known) // 12].tolist(), *known[-1:].tolist()]
        return all(report.taxon(i)[1] == self.nodes[places[i]].written for i in spread)

    def learn(self, report: "_Report", places: np.ndarray) -> None:
        """Add the taxa that are at -1 in `places`, with lineages from the indentation, and place them."""
        new = np.flatnonzero(places < 0)
        places[new] = np.arange(len(new)) + len(self.nodes)
        uncoded = not any(
            report.taxon(i)[0] in _LEVELS.keys() - {"D"} for i in range(len(places) - 1, -1, -1)
        )
        features = []
        for i in new.tolist():
            code, written = report.taxon(i)
            indent, name = len(written) - len(written.lstrip()), written.strip()
            parent = self.nodes[places[i - 1]] if i else None
            while parent and parent.indent >= indent:
                parent = parent.parent
            names = parent.names if parent else ()
            level = _level(code, name, parent)
            if level is None and (uncoded or not code):
                level = _guess(name, names, report.taxon(min(i + 1, len(places) - 1))[1].strip())
            if level is not None and level >= len(names):
                names += ("",) * (level - len(names)) + (name[3:] if name[1:3] == "__" else name,)
            else:
                level = None
            self.nodes.append(_Node(written, indent, parent, names, level))
            features.append(clade_name(names, str(report.taxids[i]), unranked=name if level is None else ""))
        self.taxids = self.taxids.append(pd.Index(report.taxids[new]))
        self.features = np.append(self.features, np.array(features, dtype=object))
        self.lineages = np.append(self.lineages, np.fromiter(map(parse_lineage, features), dtype=object))


class _Report(NamedTuple):
    body: Grid
    width: int
    code_column: int
    taxids: np.ndarray

    def taxon(self, i: int) -> tuple[str, str]:
        """A row's rank code and indented name."""
        cells = self.body.fitted(i, self.width, self.width)
        return cells[self.code_column].strip(), cells[-1]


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
    if sourmash.is_kreport(grid):
        return None
    first = grid.row(0)
    if _ROW.fullmatch("\t".join(first)):
        return _table(grid, request, len(filled(first)), [1], [sample_name(grid.source)])
    if (row := grid.find("taxreads", "taxid", "taxname")) is not None:
        # KrakenUniq has 6, 9 or 12 columns, by what it was asked about k-mers.
        return _table(
            grid.below(row), request, len(grid.head[row]), [1], [sample_name(grid.source)], (-2, -3)
        )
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
    header = filled(grid.row(row))
    files = dict(re.findall(r"^#(\S+?)[\t,;]([^\t,;\n]+)", "\n".join(grid.lines[:row]), re.MULTILINE))
    columns = [j for j, name in enumerate(header) if name.endswith("_all") and name != "tot_all"]
    if not columns:
        raise InputError(f"{grid.source} has only totals. Combine the reports without --only-combined.")
    labels = [header[j].removesuffix("_all") for j in columns]
    # Names given with --sample-names stand in the header; otherwise it has S1, S2 and so on.
    numbered = labels == [f"S{k}" for k in range(1, len(labels) + 1)]
    samples = [files.get(label, label).rsplit("/", 1)[-1] if numbered else label for label in labels]
    return checked(_table(grid.below(row), request, len(header), columns, samples))


def _table(
    body: Grid,
    request: Request,
    width: int,
    counts: list[int],
    samples: list[str],
    keys: tuple[int, int] = (-3, -2),
) -> Table:
    """The table of these columns of clade reads. `keys` are the columns of the rank code and the taxid."""
    numbers = read_integers(body, [f"{j + 1}" for j in range(width)], [keys[1] % width, *counts], width - 1)
    report = _Report(body, width, keys[0], numbers[:, 0])
    if (twice := pd.Index(report.taxids).duplicated()).any():
        raise InputError(
            f"{body.source}, line {body.numbers[twice.argmax()]}: taxid {report.taxids[twice][0]} is listed twice. "
            "Keep each report in its own file."
        )
    for tree in request.trees[-4:]:
        if tree.agrees(report, places := tree.taxids.get_indexer(report.taxids)):
            break
    else:
        request.trees.append(tree := _Tree())
        places = np.full(len(body), -1)
    if (places < 0).any():
        tree.learn(report, places)
    features, lineages = (tuple(known[places].tolist()) for known in (tree.features, tree.lineages))
    reads = numbers[:, 1:].T.astype(np.float64)
    table = Table(reads, tuple(samples), features, lineages, "counts", ALL, body.source, FORMAT, tool=FORMAT)
    return replace(table, only_taxa=len(samples) == 1)
