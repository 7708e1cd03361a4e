"""taxpasta's wide and long tables, whose numbers mean what their profiler's did."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.matrices import membership
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.parts import Draft
from phenotax.io.request import Request, profile, sample_name
from phenotax.io.text.grid import Grid, heading
from phenotax.io.text.values import read_columns, read_values
from phenotax.taxa.names import clade_name
from phenotax.taxa.ranks import ALL, RANK_NAMES, SPECIES, Lineage

# All but MetaPhlAn count each read once, at the taxon that it was assigned to.
PROFILERS = (
    "kraken2", "krakenuniq", "centrifuge", "kaiju", "diamond", "megan6", "bracken", "motus", "kmcp", "metaphlan",
)  # fmt: skip
_LEVELS = {
    rank: level for rank, level in RANK_NAMES.items() if rank != "kingdom"
}  # NCBI's is below the domain.
_ABOUT = ("taxonomy_id", "name", "rank", "lineage", "id_lineage", "rank_lineage")


def read(grid: Grid, request: Request) -> Table | None:
    """Clades at every rank where the table has lineages, and otherwise its rows as they are."""
    if (row := grid.find("taxonomy_id")) is None:
        return None
    profiler = (request.profiler or "").lower()
    if profiler not in (*PROFILERS, "kraken"):
        raise InputError(
            f"{grid.source} is from taxpasta, which doesn't record what its numbers mean. Name the profiler "
            f"with --profiler: {', '.join(PROFILERS)}."
        )
    values, samples, taxa = _wide(grid, row)
    if profiler == "metaphlan" and not (taxa["rank"].any() or taxa["rank_lineage"].any()):
        raise InputError(
            f"{grid.source} stacks MetaPhlAn's ranks without naming them. Run taxpasta with --add-rank."
        )
    paths = _paths(taxa)
    stacked = profiler == "metaphlan" or taxa["lineage"].any()
    features = [path[-1] for path in paths]
    rank = ALL if stacked else None
    table = profile(values, samples, features, grid.source, tool=f"taxpasta {profiler}", rank=rank)
    if profiler == "metaphlan":  # taxpasta multiplies its percentages by a million.
        return replace(table, values=values.astype(np.float64) / 1e6, unit="percent")
    if not stacked:
        return table
    clades: dict[str, int] = {}
    pairs = [
        (i, clades.setdefault(clade, len(clades)))
        for i, path in enumerate(paths)
        for clade in dict.fromkeys(path)
    ]
    rows, columns = np.array(pairs).T
    sums = values @ membership(rows, columns, (len(paths), len(clades)))
    return profile(sums, samples, list(clades), grid.source, tool=table.tool, rank=ALL)


def from_biom(draft: Draft, request: Request) -> Draft:
    """Its BIOM files give each read once, except from MetaPhlAn, where every rank sums to a hundred million."""
    profiler = (request.profiler or "").lower()
    if profiler == "metaphlan" or (not profiler and (draft.values.sum(axis=1) > 1.5e8).any()):
        raise InputError(
            f"{draft.source} is from taxpasta, whose BIOM files stack MetaPhlAn's ranks without naming them. Write a "
            "TSV with --add-rank, or, if it is from another tool, name that with --profiler."
        )
    return replace(draft, columns=draft.columns.rename(dict.fromkeys(("0", "NCBI:txid0"), "unclassified")))


def _wide(grid: Grid, row: int) -> tuple[np.ndarray, list[str], pd.DataFrame]:
    """The values as (samples, taxa), the samples, and what the table says of each taxon."""
    header, body = grid.head[row], grid.below(row)
    lowered = list(map(heading, header))
    about = [name for name in (*_ABOUT, "sample") if name in lowered]
    numeric = [j for j, name in enumerate(lowered) if name not in about]
    if not numeric or not body:
        raise InputError(f"{grid.source} has taxpasta's header, but no counts.")
    taxa = pd.DataFrame(
        dict(zip(about, read_columns(body, grid.places(row, *about)), strict=True)), dtype=object
    )
    taxa["taxonomy_id"] = taxa["taxonomy_id"].str.removesuffix(".0")
    values = read_values(body, header, numeric, lowered.index("taxonomy_id")).T
    samples = [sample_name(grid.source) if lowered[j] == "count" else header[j] for j in numeric]
    if "sample" in about:
        if (twice := taxa.duplicated(["sample", "taxonomy_id"])).any():
            raise InputError(
                f"{grid.source}, line {body.numbers[twice.argmax()]}: a sample lists this taxid twice."
            )
        (rows, names), (columns, taxids) = (pd.factorize(taxa[key]) for key in ("sample", "taxonomy_id"))
        limits.check(grid.source, "values", len(names) * len(taxids))
        counts, values, samples = values[0], np.zeros((len(names), len(taxids))), list(names)
        values[rows, columns] = counts
        taxa = taxa.drop_duplicates("taxonomy_id")
    return values, samples, taxa.reindex(columns=_ABOUT, fill_value="").astype(object)


def _paths(taxa: pd.DataFrame) -> list[list[str]]:
    """For each row, the feature names of its ranked ancestors and then its own."""
    rows = list(taxa.itertuples(index=False, name=None))
    listed = {lineage: (taxid, rank) for taxid, _, rank, lineage, *_ in rows}
    paths = []
    for taxid, name, rank, lineage, taxids, ranks in rows:
        names = lineage.split(";") if lineage else [name]
        # Without --add-id-lineage and --add-rank-lineage, an ancestor's own row gives its taxid and rank.
        known = [listed.get(";".join(names[:n]), ("", "")) for n in range(1, len(names))] + [(taxid, rank)]
        ids, levels = (
            given.split(";") if given and given.count(";") == len(names) - 1 else [step[k] for step in known]
            for k, given in enumerate((taxids, ranks))
        )
        above: Lineage = ()
        path = []
        below_species = False
        for step, step_id, step_rank in zip(names, ids, levels, strict=True):
            level = SPECIES + 1 if below_species else _LEVELS.get(step_rank)
            below_species = level == SPECIES
            if level is not None and level >= len(above):
                above += ("",) * (level - len(above)) + (step,)
                path.append(clade_name(above, step_id))
            elif step_id == taxid:
                path.append(clade_name(above, taxid, unranked=step))
        paths.append(path or [clade_name((), taxid)])
    return paths
