"""PICRUSt2's stratified outputs. Its tables of totals are plain ones."""

from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import NotATable


def refuse_stratified(grid: Grid, request: Request) -> None:
    """Name the file to give in place of one that splits each function among sequences."""
    is_wide = grid.head[0][:2] in (["function", "sequence"], ["pathway", "sequence"])
    is_split = is_wide and len({row[0] for row in grid.head if row}) < len(grid.head)
    if is_split or grid.find("function", "taxon", "taxon_function_abun") is not None:
        raise NotATable(
            f"{grid.source} is PICRUSt2's stratified output, which splits each function among the sequences. Give "
            "the totals from the same folder: pred_metagenome_unstrat.tsv.gz or path_abun_unstrat.tsv.gz."
        )
