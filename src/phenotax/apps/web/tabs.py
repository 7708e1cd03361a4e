"""Each browser tab has screens of its own, and each thing that a user can do there is a method of `Tab`."""

import secrets
from contextlib import suppress
from pathlib import Path

from phenotax.apps.web.entries import Entries
from phenotax.apps.web.fields import WITH_MODEL, Entered, fields_of
from phenotax.apps.web.jobs import Workers
from phenotax.apps.web.session import Session
from phenotax.apps.web.uploads import ROLES, Uploads
from phenotax.errors import InputError
from phenotax.model.reference import model_path, public_names

DEMO_LABEL = "label"
BUSY = "Those files were not taken, since a run was under way. Drop them in again when it has ended."


class Tab:
    """One set of files for training and screening, and one for the verbs that use a model."""

    def __init__(self, folder: Path, workers: Workers, limit: int) -> None:
        def session(name: str, lacks: tuple[str, ...], several: tuple[str, ...]) -> Session:
            roles = (role for role in ROLES if role not in lacks)
            return Session(
                folder / name, workers, Uploads(folder / name, roles, ("table", "also", "unused", *several))
            )

        self.training, self.using = (
            session("train", ("model",), ("metadata",)),
            session("use", ("targets", "splits"), ()),
        )
        self.limit = limit
        self._demo_samples: Path | None = None

    def session(self, verb: str) -> Session:
        return self.using if verb in WITH_MODEL else self.training

    async def act(self, verb: str, action: str, name: str, value: Entered) -> str:
        """Do what a user asked on a verb's screen, and give the verb whose screen comes next."""
        session = self.session(verb)
        uploads, upload = session.uploads, session.uploads.listed.get(name)
        if action == "use" and session is self.training and upload and upload.denied == "model":
            return self._use(session.folder / upload.path)
        if action == "use-result" and name.isdecimal() and (finished := session.finished.get(int(name))):
            is_demo = any(upload.is_demo for upload in finished.uploads)
            return self._use(next(finished.folder.glob("*.phenotax"), None), is_demo)
        if session.run and session.is_running:
            if action in ("end", "abandon"):
                raise InputError(BUSY)
            if action == "stop":
                await session.run.stop()
            return verb
        match action, value:
            case "run", _:
                session.start_run(verb)
                return verb
            case "end", _:
                await session.stop_looking()
                if session is self.training and self._demo_samples:
                    self._end_demo()
                uploads.end_drop()
            case "abandon", str():
                uploads.begin_drop()
                raise InputError(value)
            case "demo", _ if not self.training.uploads.listed:
                await self._demo()
            case "ready-made", _ if session is self.using and name in public_names():
                uploads.copy_in(model_path(name), "model")
            case "enter", _ if name in fields_of(verb):
                session.entries.set(verb, name, value)
            case "merge", str():
                session.entries.merges(verb).choose(name, value)
            case "rename", str():
                session.entries.merges(verb).names[name] = value.strip()
            case "role", str() if upload and value in uploads.roles:
                session.choose(verb, upload, value)
            case "kind", str() if upload:
                session.choose(verb, upload, "also", value.strip())
            case "remove", _ if upload:
                await session.stop_looking()
                uploads.remove(upload)
            case _:
                return verb
        session.changed(verb)
        return verb

    def _use(self, model: Path | None, is_demo: bool = False) -> str:
        uploads = self.using.uploads
        if self.using.is_running:
            raise InputError(
                "Another model is at work under “Use a model”. Wait for it or stop it, and try again."
            )
        if model:
            uploads.copy_in(model, "model")
            _remove_demo(uploads)
            if is_demo and self._demo_samples and not uploads.having("table"):
                samples = uploads.copy_in(self._demo_samples, "table")
                samples.is_demo = samples.is_spent = True
            self.using.changed("predict")
        return "predict"

    async def _demo(self) -> None:
        """Give training the demo's files. Its new samples wait for the model."""
        folder = self.training.folder / "demo"
        job = self.training.start({"demo": str(folder)}, lambda said: None)
        await job.task
        if "error" in job.said:
            raise InputError(job.said["error"])
        table, sheet, self._demo_samples = (folder / name for name in job.said["files"])
        self.training.uploads.copy_in(table, "table").is_demo = True
        self.training.uploads.copy_in(sheet, "metadata").is_demo = True
        self.training.entries = Entries()
        self.training.entries.set("train", "label", DEMO_LABEL)

    def _end_demo(self) -> None:
        """Neither its invented samples nor what was chosen for them may stay with the user's own."""
        _remove_demo(self.training.uploads)
        self.training.entries, self.training.seen, self._demo_samples = Entries(), {}, None


def _remove_demo(uploads: Uploads) -> None:
    for upload in [upload for upload in uploads.listed.values() if upload.is_demo]:
        uploads.remove(upload)


class Tabs:
    """The open tabs, by the random name that is in each one's address. Any `model` is given to each."""

    def __init__(self, folder: Path, workers: Workers, limit: int, model: Path | None) -> None:
        self._folder, self._workers, self._limit, self.model = folder, workers, limit, model
        self.open: dict[str, Tab] = {}

    def add(self) -> str:
        """Make a tab, and give its name."""
        name = secrets.token_hex(6)
        tab = self.open[name] = Tab(self._folder / name, self._workers, self._limit)
        if self.model:
            with suppress(OSError):  # If it has been moved since, the screen asks for a model.
                tab.using.uploads.copy_in(model_path(self.model), "model")
        return name
