"""Write the manual's reference of options and of findings, from the code.

    python scripts/reference.py

A test fails while the committed pages differ from what this writes.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from string import Formatter

from cyclopts import Argument

from phenotax import options
from phenotax.apps.commands import app
from phenotax.notices.notice import REGISTRY
from phenotax.notices.wording import Gravity

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
MADE = "<!-- Written by scripts/reference.py. Change the source, and run that again. -->"
OPTIONS = """# Commands and options

`phenotax COMMAND --help` shows the same options in the terminal. An option with `...` takes several values. In
[Python](../python.md), `--min-prevalence 0.1` is `min_prevalence=0.1`, and `--no-report` is `report=False`."""
FINDINGS = """# Findings

A finding is something about a result that you should act on. It appears in the terminal, in the report and in
`metrics.json`, where scripts can rely on its code. Below is each message, with ‹brackets› for what a run fills in.
[How scores are made](../scores.md) explains the checks behind them."""
GRAVITIES = {
    Gravity.NO_SIGNAL: "## No signal\n\nThe report then names no leading taxa, since they would only be the luckiest.",
    Gravity.DOUBT: "## Doubts about a score\n\nA saved model remembers the doubts from its training. `predict` and"
    " `validate` repeat them with `trained-` before the code, as in `trained-confounder`.",
    Gravity.ADVICE: "## Advice",
}


def table(headings: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def options_page() -> str:
    commands = {name: app[name] for name in app if not name.startswith("-")}
    usages = [
        [f"`{one.usage.removeprefix('Usage: ').removesuffix(' [OPTIONS]')}`", one.help.splitlines()[0]]
        for one in commands.values()
    ]
    takers, groups = defaultdict(list), {}
    for name, command in commands.items():
        for argument in command.assemble_argument_collection(parse_docstring=True):
            if argument.show and argument.name.startswith("--"):
                flag = spelling(argument)
                takers[flag, meaning(argument, name)].append(f"`{name}`")
                # An option that only some commands put among their main ones goes under its other heading.
                found = [*argument.parameter.group, *([groups[flag]] if flag in groups else [])]
                groups[flag] = max(found, key=lambda group: group.sort_key)
    parts = [MADE, OPTIONS, "## Commands", table(["Command", "What it does"], usages)]
    for group in sorted({one.name: one for one in groups.values()}.values(), key=lambda one: one.sort_key):
        rows = [
            [flag, text, ", ".join(names)]
            for (flag, text), names in sorted(takers.items(), key=lambda pair: pair[0][0])
            if groups[flag].name == group.name
        ]
        parts += [f"## {group.name}", table(["Option", "Meaning", "Commands"], rows)]
    return "\n\n".join(parts) + "\n"


def spelling(argument: Argument) -> str:
    if not is_switch(argument):
        return f"`{argument.name} {argument.parameter.metavar}`"
    if argument.field_info.default is False:
        return f"`{argument.name}`"
    return f"`{argument.name}`, `--no-{argument.name.removeprefix('--')}`"


def is_switch(argument: Argument) -> bool:
    return not argument.parameter.metavar


def meaning(argument: Argument, command: str) -> str:
    """The help, with the values that are allowed and the default."""
    group = (
        options.Simulation if command == "simulate" else getattr(options, f"{command.title()}Options", None)
    )
    option = options.described(group or options.TrainOptions).get(argument.field_info.name)
    sentences, default = [argument.parameter.help or ""], argument.field_info.default
    if option and (option.choices or option.kind in (int, float)):
        sentences.append(f"It takes {option.rule}.")
    if default is True:
        sentences.append("It is on by default.")
    elif default not in (None, argument.field_info.empty) and not is_switch(argument):
        sentences.append(f"The default is `{' '.join(default) if isinstance(default, tuple) else default}`.")
    return " ".join(sentences).strip()


def findings_page() -> str:
    parts = [MADE, FINDINGS]
    for gravity, heading in GRAVITIES.items():
        messages = defaultdict(list)
        for key, wording in REGISTRY.items():
            if wording.gravity is gravity and key != "trained":
                messages[key.partition("/")[0]].append(with_blanks(wording.text))
        rows = [[f"`{code}`", "<br>*Or:* ".join(texts)] for code, texts in sorted(messages.items())]
        parts += [heading, table(["Code", "Message"], rows)]
    return "\n\n".join(parts) + "\n"


def with_blanks(template: str) -> str:
    """A message with a word in place of each value."""
    text = ""
    for words, field, form, _ in Formatter().parse(template):
        text += words
        if field is None:
            continue
        if form.startswith("count "):
            text += f"‹number› {form.removeprefix('count ')}s"
        elif form.endswith(("%", "f", "g", ",")):
            text += "‹share›" if form.endswith("%") else "‹number›"
        else:
            text += " " * words.endswith(".") + f"‹{'score' if field.endswith('.title') else field}›"
    return text


PAGES = {"options.md": options_page, "findings.md": findings_page}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (FOLDER / name).write_text(write(), "utf-8")
