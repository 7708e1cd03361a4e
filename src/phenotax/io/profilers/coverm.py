"""CoverM's tables of genomes or contigs, dense or sparse, with one method or several."""

import re

from phenotax.data.table import Table, Unit
from phenotax.errors import InputError
from phenotax.io.profilers import described
from phenotax.io.profilers.described import Format, holds_words, named_by_files, part_of
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid

# Best first. Trimmed Mean must also be tried before Mean, which it ends in.
_ABUNDANCES: dict[str, Unit] = {
    "Relative Abundance (%)": "percent", "TPM": "other", "RPKM": "other", "Trimmed Mean": "other", "Mean": "other",
    "Reads per base": "other", "Read Count": "counts",
}  # fmt: skip
_METHODS = (*_ABUNDANCES, "Covered Fraction", "Covered Bases", "Variance", "Length", "ANIr")
METABAT = Format("CoverM depths", ("contigname",), {r"(?P<sample>.+)\.bam": "other"})


def _genome(name: str, taxonomy: str, classification: str) -> str:
    """People often add each genome's lineage, as GTDB-Tk gives it."""
    return part_of(taxonomy or classification, name)


def read(grid: Grid, request: Request) -> Table | None:
    """The best measure of abundance that the table has."""
    if (row := grid.find("contigname", "contiglen", "totalavgdepth")) is not None:
        return named_by_files(described.read(grid, row, METABAT))
    row = next((row for key in ("genome", "contig") if (row := grid.find(key)) is not None), None)
    if row is None:
        return None
    keys = [name for name in grid.head[row][:2] if name in ("Sample", "Genome", "Contig")]
    body = grid.below(row)
    others = [(j, name) for j, name in enumerate(grid.head[row]) if name not in keys]
    measures = [name for _, name in others if name.endswith(_METHODS)]
    if (
        not keys
        or not measures
        or not all(name.endswith(_METHODS) or holds_words(body, j) for j, name in others)
    ):
        return None
    method = next((method for method in _ABUNDANCES if any(name.endswith(method) for name in measures)), None)
    if method is None:
        raise InputError(
            f"{grid.source} is from CoverM, but has no measure of abundance. Run it with relative_abundance, tpm "
            "or mean among its --methods."
        )
    values = {f"(?:(?P<sample>.+) )?{re.escape(method)}": _ABUNDANCES[method]}
    about = (keys[-1].lower(), "taxonomy", "classification")
    # A sample with no mapped reads has NaN for its shares.
    form = Format(
        f"CoverM {method.removesuffix(' (%)')}", about, values, _genome, sample=("sample",), zero="NaN"
    )
    return named_by_files(described.read(grid, row, form))
