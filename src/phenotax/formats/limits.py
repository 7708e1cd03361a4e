"""How large an input may be. Past these, reading would exhaust most machines' memory."""

from phenotax.errors import InputError

LIMITS = {
    "samples": 1_000_000,
    "features": 10_000_000,
    "values": 1_000_000_000,  # Cells of a dense table, or entries of a sparse one.
    "bytes": 4_000_000_000,  # Of one file, once unpacked.
    "spreadsheet bytes": 1_000_000_000,
    "bytes in a line": 500_000_000,
}


def check(source: str, what: str, number: int) -> None:
    """Refuse an input that has more of something than LIMITS allows."""
    if number > LIMITS[what]:
        raise InputError(
            f"{source} is too large: it has more than the limit of {LIMITS[what]:,} {what}. "
            "Filter or split it, and keep a large sparse table as BIOM."
        )
