"""What one screen of one browser tab holds: its files, what was entered, and its runs. A reload finds it all here."""

import asyncio
import shutil
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from phenotax.apps.web.entries import Entries
from phenotax.apps.web.fields import NO_LABELS, WITH_MODEL, fields_of
from phenotax.apps.web.jobs import Said, Workers
from phenotax.apps.web.uploads import FILES, Upload, Uploads
from phenotax.data.targets_table import TARGETS
from phenotax.errors import InputError

NO_SHEET = "Drop in a sheet with each sample's label first."
UNUSED_SHEET = "Choose the sheet's column of known labels as the --label, or choose to do without labels."


@dataclass
class Job:
    """A request to a worker, and all that it has said."""

    request: dict[str, Any]
    task: asyncio.Task[None]
    said: Said
    started: float = field(default_factory=time.monotonic)

    @property
    def is_running(self) -> bool:
        return not self.task.done()

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])


@dataclass
class Finished:
    """A good run: its folder, what the worker said of it, and the inputs and files that it had."""

    verb: str
    number: int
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
        finished: Every good run by its number. None is replaced, so an address always shows the same samples.
    """

    def __init__(self, folder: Path, workers: Workers, uploads: Uploads) -> None:
        self.folder, self.workers, self.uploads = folder, workers, uploads
        self.entries = Entries()
        self.seen: Said = {}
        self.refusal = ""
        self.looking: Job | None = None
        self.run: Job | None = None
        self.finished: dict[int, Finished] = {}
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

    @property
    def model_classes(self) -> list[str]:
        return list(self.seen.get("model", {}).get("classes", ()))

    @property
    def labels(self) -> dict[str, Any]:
        """What can be a label: the features of any targets, or else the columns."""
        return dict(self.seen.get("targets" if self.uploads.having("targets") else "columns", {}))

    def tables(self, verb: str) -> list[str]:
        """The names of the tables that a verb gets. That of the profiles is empty."""
        others = () if verb == "screen" else self.uploads.kinds()
        return ["", *others, *(TARGETS for _ in self.uploads.having("targets"))]

    def last(self, verb: str) -> Finished | None:
        return next((one for one in reversed(self.finished.values()) if one.verb == verb), None)

    def label_values(self, verb: str) -> dict[str, int]:
        """How often the label has each value, if they are few enough to be classes."""
        label, columns = self.entries.get(verb, "label"), self.labels
        if (
            isinstance(label, list)
            or label not in columns
            or ("model" in self.seen and not self.model_classes)
        ):
            return {}
        headings = self.entries.get(verb, "other_headings") if self.uploads.having("metadata")[1:] else ()
        chosen = [columns[name] for name in (label, *headings) if name in columns]
        if any(column["distinct"] > len(column["values"]) for column in chosen):
            return {}
        return dict(sorted(sum((Counter(column["values"]) for column in chosen), Counter()).items()))

    def classes(self, verb: str) -> dict[str, str]:
        """The class of each of the label's values, or "" if it is left out."""
        return self.entries.merges(verb).classes(self.label_values(verb), self.model_classes)

    def choose(self, verb: str, upload: Upload, role: str, kind: str = "") -> None:
        """Give a file the role that the user chose. Other data get the name `kind`, or one that the model lacks."""
        if role == "also" and not kind and upload.kind not in (names := self.model_kinds):
            kind = min(names, key=self.uploads.kinds().__contains__, default="")
        self.uploads.give_role(upload, role)
        old, upload.kind, upload.is_chosen = upload.kind, kind or upload.kind, True
        # What was said of a table's values follows it to its new name.
        stated = (entry.rpartition("=") for entry in self.entries.get(verb, "values"))
        kinds = self.uploads.kinds()
        followed = [
            f"{upload.kind if name == old and name not in kinds else name}{sign}{values}"
            for name, sign, values in stated
        ]
        self.entries.set(verb, "values", followed)

    def arguments(self, verb: str) -> dict[str, Any]:
        """The verb's keywords, from the files and the fields."""
        arguments: dict[str, Any] = {}
        for role in self.uploads.roles:
            if role not in ("unused", "also") and (given := self.uploads.having(role)):
                paths = [upload.path for upload in given]
                arguments[role] = paths if role == "table" or paths[1:] else paths[0]
        if verb != "screen" and (kinds := self.uploads.kinds()):
            arguments["also"] = kinds
        for name, one in fields_of(verb).items():
            if (value := one.value(self.entries.get(verb, name))) not in (
                None,
                one.option.default,
                NO_LABELS,
            ):
                arguments[name] = value
        # What was said of a table that has gone, or that this verb doesn't take, is passed over.
        if stated := [
            one for one in arguments.pop("values", ()) if one.rpartition("=")[0] in self.tables(verb)
        ]:
            arguments["values"] = stated
        if rules := [f"{value}={name}" for value, name in self.classes(verb).items() if name != value]:
            arguments["relabel"] = rules
        headings = arguments.pop("other_headings", ())
        if headings and "label" in arguments and len(self.uploads.having("metadata")) > 1:
            arguments["label"] = ",".join([arguments["label"], *headings])
        return arguments

    def inputs(self, verb: str) -> object:
        """Something that differs whenever a run would. A corrected file has its old name but a new number."""
        files = [(n, one.role, one.kind) for n, one in self.uploads.listed.items() if one.role != "unused"]
        return files, [self.entries.get(verb, name) or None for name in fields_of(verb)], self.classes(verb)

    def changed(self, verb: str) -> None:
        """Drop what was said of the old inputs, and look at the new ones."""
        self.refusal, self.run = "", None
        if classes := self.classes(verb).values():
            for name in ("classes", "cross_check", "positive"):
                self.entries.keep_only(verb, name, classes)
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
        request = {"look": arguments, "verb": verb}
        self._look_with(request, (request, list(self.uploads.listed)), partial(self._looked, verb))

    async def stop_looking(self) -> None:
        """End any look under way, since Windows removes no file that is being read."""
        if self.looking and self.is_looking:
            self._looked_at = None
            await self.looking.stop()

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

    def _looked(self, verb: str, said: Said) -> None:
        # The columns stay on offer after an error, since another choice among them may be the remedy.
        kept = ("columns", "targets") if "error" in said else ()
        self.seen = {name: self.seen[name] for name in kept if name in self.seen} | said
        if "label" in fields_of(verb) and (labels := self.labels):
            self.entries.keep_only(verb, "label", [*labels, NO_LABELS])
            if "model" in said and said["model"]["label"] in labels:
                self.entries.suggest(verb, "label", said["model"]["label"])
        self.looking = None
        self.look(verb)  # The label, or its values, may now be others.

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
        """Run a verb on the files and options as they are now."""
        arguments = self.arguments(verb)
        self._need_inputs(verb, arguments)
        number, inputs = next(self._runs), self.inputs(verb)
        results = self.folder / f"run-{number}"
        used = [replace(upload) for upload in self.uploads.listed.values() if upload.role != "unused"]

        def finish(said: Said) -> None:
            if "result" in said:
                self.finished[number] = Finished(verb, number, results, said["result"], inputs, used)
            if verb in WITH_MODEL:
                self.uploads.spend()
            for folder in set(self.folder.glob("run-*")) - {one.folder for one in self.finished.values()}:
                shutil.rmtree(folder, ignore_errors=True)

        self.refusal = ""
        self.run = self.start({"verb": verb, "arguments": arguments, "results": results.name}, finish)

    def _need_inputs(self, verb: str, arguments: dict[str, Any]) -> None:
        if self.is_sorting:
            raise InputError(
                "Some files were still being opened. Check the list, and press the button again."
            )
        if verb in WITH_MODEL and "model" not in arguments:
            raise InputError("Drop in a model first.")
        if "table" not in arguments and not (verb == "predict" and "also" in arguments):
            raise InputError("Drop in the samples' profiles first.")
        if verb == "adapt" and "metadata" in arguments and not self.entries.get(verb, "label"):
            raise InputError(UNUSED_SHEET)
        if verb in ("train", "validate") and "label" not in arguments:
            raise InputError("Choose the --label first." if self.labels or self.is_looking else NO_SHEET)
