"""The verbs' options as flags, and how `--help` lays them out."""

from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from phenotax import options

MAIN = Group("Main options", sort_key=1)
# An option goes under the first heading that has it, unless its command puts it under MAIN.
HEADINGS = {
    Group("Samples and classes", sort_key=2): (options.Labelling,),
    Group("Reading the files", sort_key=3): (options.Reading,),
    Group("Testing", sort_key=4): (options.Validation,),
    Group("Running", sort_key=5): (options.Running,),
    Group("Settings of the networks and baselines", sort_key=7): (options.OtherSettings,),
    Group("The model", sort_key=6): (options.Training, options.Settings),
}
# What to type after a flag, where its type doesn't say.
PLACEHOLDERS = {
    **dict.fromkeys(("label", "subject", "study", "covariate", "ignore", "by", "time"), "COLUMN"),
    **dict.fromkeys(("positive", "classes", "cross_check"), "CLASS"),
    "also": "NAME=FILE",
    "relabel": "OLD=NEW",
    "where": "CONDITION",
    "values": "KIND",
    "pages": "FOLDER",
    "scheduler": "ADDRESS",
}
BY_TYPE = {Path: "FILE", str: "NAME", int: "N", float: "X"}


def flags_of(verb: type, *main: str) -> Any:
    """The annotation that gives a command one flag for each of its verb's options. The `main` ones come first."""
    described, fields = options.described(verb), []
    for name in dict.fromkeys([*main, *described]):
        option = described[name]
        kind: Any = Literal[option.choices] if option.choices else option.kind
        headings = (h for h, groups in HEADINGS.items() if any(name in options.described(g) for g in groups))
        placeholder = (option.kind is not int and PLACEHOLDERS.get(name)) or BY_TYPE.get(option.kind, "")
        has_default = option.default is not None and option.kind is not bool
        flag = Parameter(
            help=option.help,
            group=MAIN if name in main else next(headings, MAIN),
            metavar=placeholder + "..." * option.many,
            negative_bool="no-" if option.kind is bool and option.default is not False else (),
            show_default=has_default and (" ".join if option.many else True),
            consume_multiple=option.many,
        )
        fields.append(
            (name, Annotated[(tuple[kind, ...] if option.many else kind) | None, flag], option.default)
        )
    flags = make_dataclass(
        verb.__name__, fields, namespace={"__module__": __name__}, kw_only=True, eq=False, repr=False
    )
    return Annotated[flags | None, Parameter(name="*")]


def given(flags: Any) -> Any:
    """A command's flags as its verb's keywords."""
    return vars(flags) if flags else {}


def with_stray(tables: list[Path] | None, flags: Any) -> list[Path] | None:
    """The first table, which --also takes too in `--also NAME=FILE TABLE`, and must then give back."""
    also = given(flags).get("also") or ()
    if tables or not (strays := [entry for entry in also[1:] if "=" not in entry]):
        return tables
    flags.also = tuple(entry for entry in also if entry not in strays)
    return list(map(Path, strays))


def tables_and_sheets(
    tables: list[Path] | None, metadata: list[Path] | None, flags: Any
) -> tuple[list[Path], list[Path] | None]:
    """In `--metadata SHEET TABLE`, the flag takes both, and only their content tells which is which."""
    tables, (first, *later) = with_stray(tables, flags) or [], metadata or [Path()]
    if not later:
        return tables, metadata
    from phenotax.io.sheets import holds_profiles

    strays = [path for path in later if holds_profiles(path)] if tables or later[1:] else []
    strays = strays if tables else strays or later
    return tables + strays, [first, *(path for path in later if path not in strays)]
