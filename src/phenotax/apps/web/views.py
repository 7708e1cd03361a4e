"""What the templates are given: a screen's form, or a verb's result."""

import html
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from phenotax.api.models import references
from phenotax.apps.web import calls
from phenotax.apps.web.fields import FOLDS, IN_VIEW, NO_LABELS, WITH_MODEL, Entered, Field, fields_of
from phenotax.apps.web.messages import SCREENS, place_of, reworded, without_folder
from phenotax.apps.web.session import Finished, Session
from phenotax.apps.web.tabs import Tab
from phenotax.apps.web.uploads import ROLES
from phenotax.errors import InputError, counted
from phenotax.model.reference import public_names
from phenotax.options import KINDS_OF_VALUES
from phenotax.report.templating import environment
from phenotax.report.wording import amount, percent, shorten

MAX_CLASSES_NAMED = 4
# A column with more values than this is not put first in the list of labels.
MAX_LIKELY_CLASSES = 12
FOR_TWO_CLASSES = ("positive", "prevalence", "specificity")
# Roles that say nothing about how the samples are split come last.
PLAIN_ROLES = ("other", "name", "constant")
# Parts of a report. Users' text there is escaped, so it can't pass for one.
_MESSAGE = re.compile(r'<span data-message="([^"]*)">.*?</span>', re.DOTALL)
_CONTENT = re.compile(r"(<nav.*?</nav>).*?<main>(.*)</main>(.*)</body>", re.DOTALL)
_ready_made = cache(references)


class Control(NamedTuple):
    """A field as it is drawn. With `choices`, each a value and its words, it is a list or a set of boxes."""

    field: Field
    entered: Entered
    choices: list[tuple[str, str]] | None


def form_page(tab: Tab, verb: str, root: str) -> str:
    """The screen where a verb's files and options are given."""
    session, fields = tab.session(verb), fields_of(verb)
    controls = {
        name: Control(
            field, entered := session.entries.get(verb, name), _choices(field, entered, session, verb)
        )
        for name, field in fields.items()
        if _applies(name, session, verb)
    }
    folds: dict[str, list[Control]] = defaultdict(list, {title: [] for title in FOLDS.values()})
    # Fields of several values take a whole row, and would leave gaps among the others.
    for name, control in sorted(controls.items(), key=lambda item: item[1].field.option.many):
        if name not in IN_VIEW[verb]:
            folds[control.field.fold].append(control)
    run = session.run if session.run and session.run.request["verb"] == verb else None
    cohort = session.seen.get("cohort")
    return _render(
        "form.html",
        tab,
        verb,
        root,
        in_view=[controls[name] for name in IN_VIEW[verb] if name in controls],
        folds={title: fold for title, fold in folds.items() if fold},
        problems=_problems(session, verb),
        progress=session.run.said.get("progress") if session.run else None,
        seconds=int(time.monotonic() - session.run.started) if session.run else 0,
        ready_made=_ready_made() if verb in WITH_MODEL else (),
        kinds_of_values=KINDS_OF_VALUES,
        stopped=bool(run and run.task.cancelled()),
        column_roles=sorted(cohort["roles"], key=lambda role: role[1] in PLAIN_ROLES) if cohort else [],
    )


def result_page(tab: Tab, finished: Finished, root: str, query: Mapping[str, str]) -> str:
    """A run's result. `query` says how a table of calls is sorted, and which part of it is shown."""
    session, verb = tab.session(finished.verb), finished.verb
    has_report = (finished.folder / "report.html").exists()
    return _render(
        f"{'report' if has_report else verb}-result.html",
        tab,
        verb,
        root,
        finished=finished,
        result=finished.shown,
        command=without_folder(finished.shown["command"]),
        files=sorted(path.name for path in finished.folder.glob("[!.]*") if path.is_file()),
        gathered=[upload.name for upload in finished.uploads if upload.name in session.uploads.gathered],
        is_demo=any(upload.is_demo for upload in finished.uploads if upload.role == "table"),
        is_stale=finished.inputs != session.inputs(verb),
        table=calls.on_screen(finished.shown, query) if verb == "predict" else None,
        report=_report(tab, finished, root) if has_report else None,
    )


def _report(tab: Tab, finished: Finished, root: str) -> str:
    """A report's content, with its advice in the page's words. It is in no frame, which would print badly."""
    content = _CONTENT.search((finished.folder / "report.html").read_text("utf-8"))
    assert content
    render = partial(_render, "report-message.html", tab, finished.verb, root)
    return _MESSAGE.sub(lambda found: render(message=html.unescape(found[1])), "".join(content.groups()))


def _render(template: str, tab: Tab, verb: str, root: str, **parts: Any) -> str:
    session = tab.session(verb)
    reword = partial(reworded, fields=fields_of(verb), columns=session.seen.get("columns", ()))
    page = environment("phenotax.apps.web").get_template(template)
    words = {"screens": SCREENS, "roles": ROLES, "reword": reword, "with_model": verb in WITH_MODEL}
    numbers = {"in_bytes": in_bytes, "percent": percent, "amount": amount}
    return page.render(tab=tab, session=session, verb=verb, root=root, **words, **numbers, **parts)


def _applies(name: str, session: Session, verb: str) -> bool:
    """Whether a field could mean anything for these files. One that was filled in always stays."""
    if name == "other_headings":
        return len(session.uploads.having("metadata")) > 1
    if name == "relabel":
        return bool(session.label_values(verb))
    if session.entries.get(verb, name) or not (
        known := session.seen.get("cohort") or session.seen.get("model")
    ):
        return True
    if name in FOR_TWO_CLASSES:
        return len(known["classes"]) == 2
    return bool(known["classes"]) or name != "classes"


def _problems(session: Session, verb: str) -> dict[str, str]:
    """Each error by the place where it is shown: a field's name, a file's path, or the list of files."""
    fields, problems = fields_of(verb), {}
    for name, field in fields.items():
        try:
            field.value(session.entries.get(verb, name))
        except InputError as error:
            problems[name] = str(error).removesuffix(field.option.help)  # That is under the field already.
    failed = session.run.said if session.run and session.run.request["verb"] == verb else {}
    found = {} if session.is_looking or problems else session.seen
    # An error needs a field that is drawn.
    fields = {name: field for name, field in fields.items() if _applies(name, session, verb)}
    filled = [name for name in fields if session.entries.get(verb, name)]
    files = [upload.name for upload in session.uploads.listed.values() if upload.role != "unused"]
    for said in ({"error": session.refusal}, failed, found):
        if message := said.get("error"):
            problems.setdefault(place_of(message, said.get("file"), fields, filled, files), message)
    return problems


def _choices(field: Field, entered: Entered, session: Session, verb: str) -> list[tuple[str, str]] | None:
    """What a field offers: an option's own choices, or the columns or classes that were found."""
    option, columns = field.option, session.seen.get("columns", {})
    label = session.entries.get(verb, "label")
    others = {name: name for name in columns if name != label}
    if field.name == "label":
        choices = _labels(session.labels, verb)
    elif field.name in ("subject", "study"):
        choices = {"": "Find it for me", "none": "None"} | others
    elif field.name == "time":
        choices = {"": "None"} | others
    elif field.name == "covariate":
        choices = others | {name: name for name in public_names()}
    elif field.name in ("by", "ignore", "other_headings"):
        choices = others
    elif field.name in ("positive", "classes", "cross_check"):
        classes = filter(
            None, session.classes(verb).values() or session.seen.get("cohort", {}).get("classes", ())
        )
        choices = ({} if option.many else {"": "Find it for me"}) | {name: name for name in sorted(classes)}
    elif option.choices:
        unset = "Find it for me" if field.name in ("samples_in", "task") else option.default or "Default"
        choices = {"": unset} | {c: c for c in option.choices if c != option.default}
    elif option.kind is bool and option.default is None:
        choices = {"": "Default", "yes": "Yes", "no": "No"}
    else:
        return None
    # What was chosen stays in view, even if the files no longer have it.
    chosen = entered if isinstance(entered, list) else [entered]
    return list((choices | {name: name for name in chosen if name and name not in choices}).items())


def _labels(columns: dict[str, Any], verb: str) -> dict[str, str]:
    if verb == "screen":
        return {name: name for name in columns}
    useful = sorted(columns, key=lambda name: _usefulness(columns[name]))
    choices = {name: f"{shorten(name, 40)}: {_summary(columns[name])}" for name in useful}
    if verb == "adapt":
        return (
            {"": "Choose a column"} | choices | {NO_LABELS: "None: adapt without labels"}
            if choices
            else {"": "None"}
        )
    return {"": "Choose a column"} | choices


def _usefulness(column: dict[str, Any]) -> int:
    """Columns of a few classes come first in the list of labels, then numbers, and then the rest."""
    if 1 < column["distinct"] <= min(MAX_LIKELY_CLASSES, sum(column["values"].values()) - 1):
        return 0
    return 1 if "min" in column and column["distinct"] > 1 else 2


def _summary(column: dict[str, Any]) -> str:
    if "min" in column and column["distinct"] > MAX_CLASSES_NAMED:
        return f"numbers from {amount(column['min'])} to {amount(column['max'])}"
    named = [f"{shorten(name, 24)} ({size:,})" for name, size in column["values"].items()][:MAX_CLASSES_NAMED]
    more = column["distinct"] - len(named)
    return (", ".join(named) or "empty") + (f" and {more:,} more" if more else "")


def in_bytes(size: int) -> str:
    """A size as people write it."""
    for unit, name in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= unit:
            return f"{round(size / unit, 1 if size < 10 * unit else 0):,g} {name}"
    return counted(size, "byte")
