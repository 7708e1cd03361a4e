"""What one screen of one browser tab holds: its files, what was entered, and its runs. A reload finds it all here."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from phenotax.apps.web.fields import VALUES, Entered, Field, fields_of
from phenotax.apps.web.jobs import Said, Workers
from phenotax.apps.web.uploads import FILES, Upload, Uploads
from phenotax.errors import InputError
from phenotax.options import Settings, described

# These mean something only for the label that they were chosen for.
OF_THE_LABEL = ("classes", "cross_check", "positive", "relabel", "task")
NO_SHEET = "Drop in a sheet with each sample's label first."


@dataclass
class Job:
    """A request to a worker, and all that it has said."""

    request: dict[str, Any]
    task: asyncio.Task[None]
    said: Said

    @property
    def is_running(self) -> bool:
        return not self.task.done()


@dataclass
class Finished:
    """A verb's last good run: its folder, what the worker said of it, and the inputs and tables that it had."""

    folder: Path
    shown: Said
    inputs: object
    uploads: list[Upload]
    is_new: bool = True


class Session:
    """One screen. After each change a worker looks at the inputs again.

    Attributes:
        seen: What the last look found. It stays in view while the next is under way.
        refusal: Why the last drop or press of the button came to nothing.
    """

    def __init__(self, folder: Path, workers: Workers, uploads: Uploads) -> None:
        self.folder, self.workers, self.uploads = folder, workers, uploads
        self.entered: dict[Field, Entered] = {}
        self.seen: Said = {}
        self.refusal = ""
        self.looking: Job | None = None
        self.run: Job | None = None
        self.finished: dict[str, Finished] = {}
        self._runs, self._looked_at = count(1), object()
        self._told_apart: list[str] = []

    @property
    def is_looking(self) -> bool:
        return bool(self.looking and self.looking.is_running)

    @property
    def is_sorting(self) -> bool:
        """Whether the files' roles may yet change by themselves."""
        return bool(self.looking and self.looking.is_running and "look" not in self.looking.request)

    @property
    def is_running(self) -> bool:
        return bool(self.run and self.run.is_running)

    @property
    def model_kinds(self) -> list[str]:
        """The names of the other data that this screen's model takes."""
        return [table["name"] for table in self.seen.get("model", {}).get("tables", ())][1:]

    def choose(self, upload: Upload, role: str, kind: str = "") -> None:
        """Give a file the role that the user chose. Other data get the name `kind`, or one that the model lacks."""
        if role == "also" and not kind and upload.kind not in (names := self.model_kinds):
            kind = min(names, key=self.uploads.kinds().__contains__, default="")
        self.uploads.give_role(upload, role)
        old, upload.kind, upload.is_chosen = upload.kind, kind or upload.kind, True
        # What was said of a table's values follows it to its new name.
        stated = (entry.rpartition("=") for entry in self.entered.get(VALUES, ()))
        kinds = self.uploads.kinds()
        self.entered[VALUES] = [
            f"{upload.kind if name == old and name not in kinds else name}{sign}{values}"
            for name, sign, values in stated
        ]

    def enter(self, verb: str, name: str, value: Entered) -> None:
        """Keep what was typed or chosen, as it is, whether or not it can be used."""
        fields = fields_of(verb)
        self.entered[fields[name]] = value
        if name == "label":
            self.entered = {f: text for f, text in self.entered.items() if f.name not in OF_THE_LABEL}

    def arguments(self, verb: str) -> dict[str, Any]:
        """The verb's keywords, from the files and the fields."""
        arguments: dict[str, Any] = {}
        for role in self.uploads.roles:
            if role != "unused" and (given := self.uploads.having(role)):
                paths = [upload.path for upload in given]
                arguments[role] = paths if role == "table" or paths[1:] else paths[0]
        if kinds := self.uploads.kinds():
            arguments["also"] = kinds
        for name, one in fields_of(verb).items():
            if (value := one.value(self.entered.get(one, ""))) not in (None, one.option.default):
                arguments[name] = value
        headings = arguments.pop("other_headings", ())
        if "label" in arguments and len(self.uploads.having("metadata")) > 1:
            arguments["label"] = ",".join([arguments["label"], *headings])
        if verb == "adapt" and "label" not in arguments:
            arguments.pop("metadata", None)  # The sheet may be there for validating.
        return arguments

    def inputs(self, verb: str) -> object:
        """Something that differs whenever a run would. A corrected file has its old name but a new number."""
        files = [(n, one.role, one.kind) for n, one in self.uploads.listed.items() if one.role != "unused"]
        return files, {one.name: text for one in fields_of(verb).values() if (text := self.entered.get(one))}

    def changed(self, verb: str) -> None:
        """Drop what was said of the old inputs, and look at the new ones."""
        self.refusal, self.run = "", None
        tables = ("", *self.uploads.kinds())
        self.entered[VALUES] = [
            one for one in self.entered.get(VALUES, ()) if one.rpartition("=")[0] in tables
        ]
        if self.uploads.unsorted:
            self._looked_at = None  # A name that is being sorted may have been dropped in again.
        self.look(verb)

    def look(self, verb: str) -> None:
        """Sort new files, tell the tables apart, and find what a run would make of it all, unless that is known."""
        if paths := [f"{FILES}/{name}" for name in self.uploads.unsorted]:
            self._look_with({"sort": paths}, paths, partial(self._sorted, verb))
            return
        if request := self._telling_apart():
            self._look_with(request, (request, list(self.uploads.listed)), partial(self._told, verb))
            return
        try:
            arguments = self.arguments(verb)
        except InputError:
            return  # The field shows it.
        arguments = {name: value for name, value in arguments.items() if name not in described(Settings)}
        if verb == "adapt" and (sheets := self.uploads.having("metadata")):
            arguments["metadata"] = sheets[0].path  # Its columns are offered.
        self._look_with(
            {"look": arguments, "verb": verb}, (arguments, list(self.uploads.listed)), self._looked
        )

    def _telling_apart(self) -> dict[str, Any] | None:
        """The request for a guess at the tables' kinds, if files have come or gone and there is anything to guess."""
        tables, model = self.uploads.having("table", "also"), self.uploads.having("model")
        if self._told_apart == list(self.uploads.listed) or all(table.is_chosen for table in tables):
            return None
        if not (tables[1:] or model or self.uploads.kinds()):
            return None
        return {
            "tell_apart": [table.path for table in tables],
            "sheets": [sheet.path for sheet in self.uploads.having("metadata")],
            "model": model[0].path if model else None,
        }

    def _look_with(self, request: dict[str, Any], subject: object, then: Callable[[Said], None]) -> None:
        if subject == self._looked_at:
            return
        if self.looking:
            self.looking.task.cancel()
        self._looked_at = subject
        self.looking = self.start(request, then)

    def _looked(self, said: Said) -> None:
        # The columns stay on offer after an error, since another choice among them may be the remedy.
        self.seen = ({"columns": self.seen.get("columns", {})} if "error" in said else {}) | said
        if "model" in said and said["model"]["label"] in self.seen.get("columns", ()):
            self.entered.setdefault(fields_of("validate")["label"], said["model"]["label"])

    def _sorted(self, verb: str, said: Said) -> None:
        # If sorting failed, reading them as tables gives the reason.
        self.uploads.take_sorted(said.get("uploads", [(name, "table") for name in self.uploads.unsorted]))
        self.looking = None
        self.look(verb)

    def _told(self, verb: str, said: Said) -> None:
        if "others" in said:
            self.uploads.take_kinds(said["others"])
        self._told_apart, self.looking = list(self.uploads.listed), None
        self.look(verb)

    def start(self, request: dict[str, Any], then: Callable[[Said], None]) -> Job:
        """Give a worker a request, to be done in this screen's folder. Unless it is stopped, `then` follows."""
        said: Said = {}
        return Job(request, self.workers.submit(request | {"folder": str(self.folder)}, said, then), said)

    def start_run(self, verb: str) -> None:
        """Run a verb. Its earlier result stays until this one has succeeded."""
        arguments = self.arguments(verb)
        needed = {
            "model": verb != "train" and "Drop in a model first.",
            "table": (verb != "predict" or "also" not in arguments)
            and "Drop in the samples' profiles first.",
            "label": verb in ("train", "validate")
            and ("Choose the --label first." if self.seen.get("columns") or self.is_looking else NO_SHEET),
        }
        if lacking := next((text for name, text in needed.items() if text and name not in arguments), None):
            raise InputError(lacking)
        results, inputs = self.folder / f"run-{next(self._runs)}", self.inputs(verb)
        tables = self.uploads.having("table", "also")

        def finish(said: Said) -> None:
            if "result" in said:
                self.finished[verb] = Finished(results, said["result"], inputs, tables)
            for folder in set(self.folder.glob("run-*")) - {one.folder for one in self.finished.values()}:
                shutil.rmtree(folder, ignore_errors=True)

        self.refusal = ""
        self.run = self.start({"verb": verb, "arguments": arguments, "results": results.name}, finish)
