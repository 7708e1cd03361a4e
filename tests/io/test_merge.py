"""One table from several files."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.sheet import Sheet
from phenotax.data.table import Table
from phenotax.io.merge import merge
from phenotax.taxa.names import parse_lineage


def part(source, names, values=None, samples=2, **fields):
    """A table whose samples all have these values."""
    rows = np.array([values or range(1, len(names) + 1)] * samples, float)
    ids = tuple(f"{source}{i}" for i in range(samples))
    return Table(rows, ids, tuple(names), tuple(map(parse_lineage, names)), source=source, **fields)


def test_each_sample_knows_its_file():
    def files(*sources, samples=2):
        return merge([part(source, ["K1"], samples=samples) for source in sources], "all").files

    assert files("x/a.tsv", "y/b.tsv") == ("a.tsv", "a.tsv", "b.tsv", "b.tsv")
    assert files("x/t.tsv", "y/t.tsv") == ("x/t.tsv", "x/t.tsv", "y/t.tsv", "y/t.tsv")
    assert files("a.tsv", "b.tsv", samples=1) == files("a.tsv") == ()


def test_sheets_are_stacked_and_the_host_is_remembered():
    one = Sheet(pd.DataFrame({"sample_id": ["a0", "a1"], "age": ["3", "4"]}))
    other = Sheet(pd.DataFrame({"sample_id": ["b1"], "sex": ["f"]}), categorical=frozenset({"sex"}))
    parts = [part("a", ["K1"], sheet=one), replace(part("b", ["K1"], sheet=other), host="set aside")]
    merged = merge(parts, "all")
    assert merged.sheet.cells.to_numpy().tolist() == [["a0", "3", ""], ["a1", "4", ""], ["b1", "", "f"]]
    assert (merged.sheet.categorical, merged.host) == ({"sex"}, "set aside")
