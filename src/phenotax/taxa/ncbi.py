"""The names and renames of NCBI's taxonomy of bacteria and archaea, which scripts/ncbi_names.py derives."""

import gzip
import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("ncbi.json.gz")

# R puts an X before a leading digit or sign, and a name loses its Candidatus once it is validly published.
_IGNORED = re.compile(r"^X(?=[\d.])|^Candidatus(?=[\W_]+[^\W_])|[\W_]+")


class Names(NamedTuple):
    """Every name here is a `spelling`.

    Attributes:
        current: For each rank down to species, the names that it has or had, with the one now in use. Only
            renamed species are listed.
        genera: For a species that has been in several genera, its present one and then the former ones.
    """

    current: list[dict[str, str]]
    genera: dict[str, list[str]]


def spelling(name: str) -> str:
    """A name without the case and punctuation that tools change."""
    return _IGNORED.sub("", name).casefold()


@cache
def known_names() -> Names:
    """The table, which is read when it is first needed."""
    return Names(**json.loads(gzip.decompress(FILE.read_bytes())))
