"""How every HTML page is filled in: users' text is escaped, and has no control characters."""

from functools import cache
from typing import TYPE_CHECKING

from phenotax.errors import counted
from phenotax.report.wording import Latin, printable, shorten

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def environment(*packages: str) -> "Environment":
    """The report's templates, with those of any other packages."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    made = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "phenotax.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    made.filters |= {"counted": counted, "shorten": shorten}
    made.tests["latin"] = lambda value: isinstance(value, Latin)
    return made
