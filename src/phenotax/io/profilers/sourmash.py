"""sourmash's gather results, with or without lineages, and the summaries of `sourmash tax metagenome`."""

import re
from dataclasses import replace

from phenotax.data.table import Table
from phenotax.io.profilers import described
from phenotax.io.profilers.described import UNCLASSIFIED, Format, clade, part_of
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import NotATable
from phenotax.taxa.names import clade_name, spell
from phenotax.taxa.ranks import LETTERS, RANKS, SPECIES, cut

# A genome's name is its accession, its species, and then its strain.
_SPECIES = re.compile(r"\S+ (?:s__|uncultured )?((?:Candidatus )?\[?[A-Z]\S+ (?:sp\. [^\s,]+|[a-z][^\s,]+))")
_KREPORT_ROW = re.compile(r"[\d.]+\t\d+\t\d+\t[DPCOFGSU]\t\t\S+[^\t]*")
_SAMPLE = ("query_name", "query_filename")


def _genome(name: str, match_name: str, lineage: str, md5: str) -> str:
    name = match_name or name or md5
    species = _SPECIES.match(name)
    return part_of(lineage or (spell(("",) * SPECIES + (species[1],)) if species else ""), name)


def _clade(lineage: str, rank: str) -> str | None:
    if lineage == UNCLASSIFIED:  # Each rank repeats it.
        return UNCLASSIFIED if rank in ("superkingdom", "domain") else None
    return clade(lineage.split(";"), rank)


def _wedge(*names: str) -> str:
    bare = tuple(name.split("__", 1)[-1] for name in names)
    return UNCLASSIFIED if names[0] == UNCLASSIFIED else clade_name(cut(bare, len(RANKS)), "")


def _coded(code: str, taxid: str, name: str) -> str | None:
    rank = dict(zip(LETTERS.upper(), RANKS, strict=True)).get(code, "")
    return UNCLASSIFIED if code == "U" else clade([name], rank, taxid)


# The weighted shares count each k-mer as often as it was seen, as reads do.
GATHER = Format(
    "sourmash gather",
    about=("name", "match_name", "lineage", "md5"),
    values={"f_unique_weighted": "fraction"},
    taxon=_genome,
    sample=_SAMPLE,
    pooled=True,
)
SUMMARY = Format(
    "sourmash summary",
    about=("lineage", "rank"),
    values={"f_weighted_at_rank": "fraction", "fraction": "fraction"},
    taxon=_clade,
    sample=_SAMPLE,
    ranks="stacked",
)
KRONA = Format("sourmash Krona table", ("superkingdom", *RANKS[1:]), {"fraction": "fraction"}, _wedge)
KREPORT = Format("sourmash kreport", ("code", "taxid", "name"), {"bases": "other"}, _coded, ranks="stacked")


def is_kreport(grid: Grid) -> bool:
    """Whether this is sourmash's imitation of a Kraken report, which has no indentation and lacks taxids."""
    return any(map(_KREPORT_ROW.fullmatch, grid.lines[:8]))


def read(grid: Grid, request: Request) -> Table | None:
    """Each genome's or clade's share of the sample."""
    if is_kreport(grid):
        lines = ["percent\tbases\town\tcode\ttaxid\tname", *grid.lines]
        return described.read(replace(grid, lines=lines, numbers=[0, *grid.numbers]), 0, KREPORT)
    if (row := grid.find("intersect_bp", "f_unique_weighted")) is not None:
        return described.read(grid, row, GATHER)
    if (
        grid.find("intersect_bp", "jaccard") is not None
        or grid.find("status", "fraction", "lineage") is not None
    ):
        raise NotATable(
            f"{grid.source} lists sourmash's matches, not abundances. Give the results of sourmash gather or "
            "sourmash tax metagenome."
        )
    if (row := grid.find("rank", "fraction", "lineage")) is not None:
        return described.read(grid, row, SUMMARY)
    if grid.head[0][:2] == ["fraction", "superkingdom"]:
        return described.read(grid, 0, KRONA)
    return None
