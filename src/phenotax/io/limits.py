"""How large an input may be. Past these, reading would exhaust most machines' memory."""

from phenotax.errors import InputError

LIMITS = {
    "samples": 1_000_000,
    "features": 10_000_000,
    "values": 1_000_000_000,  # Cells of a dense table, or entries of a sparse one.
    "bytes": 4_000_000_000,  # Of one file or archive, once unpacked.
    "spreadsheet bytes": 1_000_000_000,
    "spreadsheet cells": 100_000_000,  # From a sheet's first cell to its last.
    "files": 1_000_000,  # In an archive.
    "times its packed size": 700,  # Of a file that unpacks to more than 100 MB. Tables of zeros stay below it.
}


def check(source: str, what: str, number: int) -> None:
    """Refuse an input that has more of something than LIMITS allows."""
    if number > LIMITS[what]:
        raise InputError(
            f"{source} is too large: it has more than the limit of {LIMITS[what]:,} {what}. "
            "Filter or split it, and keep a large sparse table as BIOM."
        )


def check_unpacked(source: str, what: str, size: int, packed: int) -> None:
    """Refuse a file that unpacks to too much. A pipe has a packed size of 0."""
    check(source, what, size)
    if packed and size > 100_000_000:
        check(source, "times its packed size", size // packed)
