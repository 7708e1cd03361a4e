"""mothur's .shared files, which have samples in rows, and its .tax.summary files."""

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.request import Request, profile, sample_name
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns, read_values
from phenotax.notices.notice import Notice
from phenotax.taxa.names import spell
from phenotax.taxa.ranks import ALL, RANKS, Lineage


def read(grid: Grid, request: Request) -> Table | None:
    """The OTUs of the first label, since each label repeats every sample at another cut-off."""
    if (row := grid.find("label", "group")) is None:
        return None
    header, body = grid.head[row], grid.below(row)
    keys = (
        grid.places(row, "label", "group")
        + [j for j, name in enumerate(header) if name.lower().startswith("num")][:1]
    )
    if len(keys) < 3 or (keys != [0, 1, 2] and header[keys[2]].lower() != "numotus"):
        return None
    labels, groups, sizes = read_columns(body, keys)
    size = sizes[0].removesuffix(".0") if sizes else ""
    columns = [j for j in range(len(header)) if j not in keys][: int(size) if size.isdecimal() else 0]
    if not columns:
        raise InputError(f"{grid.source} has mothur's header, but no row with a number of OTUs below it.")
    rows = [i for i, label in enumerate(labels) if label == labels[0]]
    values = read_values(body.only(rows), header, columns, keys[1])
    names = [groups[i] for i in rows], [header[j] for j in columns]
    table = profile(values, *names, grid.source, tool="mothur shared")
    if others := [label for label in dict.fromkeys(labels) if label != labels[0]]:
        return table.noting(Notice("part-chosen", name=labels[0], others=others))
    return table


def read_summary(grid: Grid, request: Request) -> Table | None:
    """The reads of every clade. Its rankID, such as 0.1.2, is its parent's and one more number."""
    if (row := grid.find("taxlevel", "rankid", "taxon", "daughterlevels", "total")) is None:
        return None
    header, body = grid.head[row], grid.below(row)
    place, taxon, total = grid.places(row, "rankid", "taxon", "total")
    paths: dict[str, Lineage] = {"0": ()}
    rows = []
    for i, (number, name) in enumerate(zip(*read_columns(body, [place, taxon]), strict=True)):
        if number == "0":
            continue
        if (parent := number.rpartition(".")[0]) not in paths or number in paths:
            raise InputError(
                f"{grid.source}, line {body.numbers[i]}: the rankID {number!r} is repeated, or has no parent "
                "above it. Give the file as mothur wrote it."
            )
        paths[number] = (*paths[parent], name)
        if len(paths[number]) <= len(RANKS):
            rows.append((i, spell(paths[number])))
    if not rows:
        raise InputError(f"{grid.source} has mothur's header, but no taxa below it.")
    # Without groups, the total is the one sample.
    columns = list(range(total + 1, len(header))) or [total]
    samples = header[total + 1 :] or [sample_name(grid.source)]
    values = read_values(body.only(i for i, _ in rows), header, columns, taxon)
    features = [feature for _, feature in rows]
    return profile(values.T, samples, features, grid.source, tool="mothur summary", rank=ALL)
