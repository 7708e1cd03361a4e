"""How many species of one database are found in another, and how many of those matches are wrong.

    python benchmarks/names.py DATA/names

MetaPhlAn 3 gives its own taxids. Those of MetaPhlAn 2 and 4 are looked up by exact name, in MetaPhlAn 3's list
and then NCBI's. GTDB's species are checked against the SGB that MetaPhlAn 4 has for them.
"""

import sys
from pathlib import Path

import pandas as pd

from phenotax.taxa.matching import match
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ncbi import spelling


def matches(names, known):
    """Each of `names` that is matched, with the known name that it is taken for."""
    found = match(known, list(map(parse_lineage, known)), "species", ((x, parse_lineage(x)) for x in names))
    return [(name, known[i]) for name, i in zip(names, found, strict=True) if i >= 0]


def species(name):
    return spelling(name.rpartition("s__")[2])


def report(title, names, known, agree):
    """`agree` says whether a match is right, or gives None if that can't be told."""
    pairs = matches(names, known)
    print(f"{title}: {len(pairs):,} of {len(names):,} matched")
    renamed = [(one, other) for one, other in pairs if species(one) != species(other)]
    for kind, some in (("all", pairs), ("under another name", renamed)):
        verdicts = [verdict for pair in some if (verdict := agree(*pair)) is not None]
        wrong = verdicts.count(False)
        share = wrong / max(1, len(verdicts))
        print(
            f"  {kind}: {len(some):,}, of which {len(verdicts):,} checked and {wrong:,} wrong ({share:.2%})"
        )


def main(folder):
    def read(name):
        return pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", dtype=str, keep_default_na=False)

    two, three, four = map(read, ("metaphlan2-species", "metaphlan3-to-taxid", "metaphlan4-jun23-species"))
    ncbi, old, gtdb = map(read, ("ncbi-2024", "ncbi-renames", "gtdb-r207-to-ncbi-by-sgb"))
    taxids = {}
    for names, ids in ((old["old_name"], old["taxid"]), (ncbi["name"], ncbi["taxid"])):
        taxids |= zip(map(spelling, names), ids, strict=True)
    own = dict(zip(three["lineage"], three["species_taxid"], strict=True))
    older = taxids | {species(name): taxid for name, taxid in own.items()}
    current = set(ncbi["taxid"])

    def same_taxid(one, other):
        ids = own.get(one) or older.get(species(one)), taxids.get(species(other))
        # A taxid that NCBI has since merged into another can't be compared.
        return ids[0] == ids[1] if set(ids) <= current else None

    named = dict(zip(four["sgb"], four["lineages"].str.split(","), strict=True))
    known = list(dict.fromkeys(names[0] for names in named.values()))
    report("MetaPhlAn 2 in 4", list(two["species"]), known, same_taxid)
    report("MetaPhlAn 3 in 4", list(own), known, same_taxid)

    gtdb = gtdb[~gtdb["gtdb_r207"].str.endswith("s__") & gtdb["sgb"].isin(named)]
    synonyms = gtdb.groupby("gtdb_r207")["sgb"].agg(lambda sgbs: {species(x) for s in sgbs for x in named[s]})
    report("GTDB r207 in MetaPhlAn 4", list(synonyms.index), known, lambda a, b: species(b) in synonyms[a])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
