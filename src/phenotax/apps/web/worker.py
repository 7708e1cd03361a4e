"""A child process of the server. It takes each request as a line of JSON, and says what it finds in more lines."""

import json
import os
import shutil
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from phenotax.api.adapt import adapt_and_note
from phenotax.api.demo import NEW_SAMPLES, demo_cohort
from phenotax.api.model import load
from phenotax.api.predict import predict_and_check
from phenotax.api.screen import screen
from phenotax.api.simulate import COHORT_FILES
from phenotax.api.train import train
from phenotax.api.validate import validate
from phenotax.apps.web import calls, kinds, preview, sorting
from phenotax.apps.web.fields import OUTPUTS, WITH_MODEL, command
from phenotax.errors import OUT_OF_MEMORY, InputError, is_out_of_memory
from phenotax.io.write import write_table, write_tsv
from phenotax.notices.notice import Notice, findings_of, notes_of
from phenotax.options import AdaptOptions, PredictOptions, check_options

Say = Callable[..., None]


def run(verb: str, arguments: dict[str, Any], results: Path, say: Say) -> None:
    """Call a verb, with its outputs in the folder `results`, and pack those."""
    model = load(arguments["model"]).fitted if verb in WITH_MODEL else None
    if model and "label" not in arguments and not model.adjustment:
        arguments.pop("metadata", None)  # The sheet is there for another screen.
    outputs = {name: results / path for name, path in OUTPUTS[verb].items()}
    shown = VERBS[verb](arguments | outputs, say)
    packed = shutil.make_archive(str(results), "zip", results)
    shutil.move(packed, results / f"phenotax-{verb}.zip")
    if model:
        shown["model"] = preview.card_of(model)
        if reference := model.card.unadapted_reference:
            arguments["model"] = reference.name  # The user has no such file.
    say(result=shown | {"command": command(verb, arguments)})


def _train(arguments: dict[str, Any], say: Say) -> dict[str, Any]:
    train(**arguments, progress=lambda done, total: say(progress=[done, total]))
    return {}


def _screen(arguments: dict[str, Any], say: Say) -> dict[str, Any]:
    screen(**arguments)
    return {}


def _validate(arguments: dict[str, Any], say: Say) -> dict[str, Any]:
    validate(**arguments)
    return {}


def _predict(arguments: dict[str, Any], say: Say) -> dict[str, Any]:
    # A model of several tables can do without its first.
    model, table, out = load(arguments.pop("model")), arguments.pop("table", None), arguments.pop("out")
    predicted, _ = predict_and_check(model, table, out, check_options(arguments, PredictOptions))
    return calls.of_predictions(predicted) | _said(predicted.notices)


def _said(notices: Sequence[Notice]) -> dict[str, list[str]]:
    return {"notes": list(map(str, notes_of(notices))), "findings": list(map(str, findings_of(notices)))}


def _adapt(arguments: dict[str, Any], say: Say) -> dict[str, Any]:
    given = [arguments.pop(name, None) for name in ("model", "table", "metadata", "label", "out")]
    model, table, metadata, label, out = given
    adapted, notes = adapt_and_note(
        model, table, metadata, label, out, check_options(arguments, AdaptOptions)
    )
    return {"adapted": adapted.about["adapted"], **_said([*notes, *adapted.fitted.card.notices])}


VERBS = {"train": _train, "screen": _screen, "predict": _predict, "validate": _validate, "adapt": _adapt}


def _write_demo(folder: Path) -> list[str]:
    """Write the table, the metadata and the new samples of `phenotax demo`, and give their names."""
    table, metadata, new_samples, _ = demo_cohort(seed=0)
    write_table(table, folder / COHORT_FILES[0])
    write_tsv(metadata, folder / COHORT_FILES[1])
    write_table(new_samples, folder / NEW_SAMPLES)
    return [*COHORT_FILES, NEW_SAMPLES]


def _answer(request: dict[str, Any], say: Say) -> None:
    os.chdir(request["folder"])
    match request:
        case {"sort": paths}:
            say(uploads=[upload for path in paths for upload in sorting.uploads_in(Path(path))])
        case {"tell_apart": paths}:
            say(others=kinds.other_data(paths, request["sheets"], request["model"]))
        case {"demo": folder}:
            say(files=_write_demo(Path(folder)))
        case {"look": arguments}:
            preview.look(arguments, request["verb"], say)
        case _:
            run(request["verb"], request["arguments"], Path(request["results"]), say)


def _explained(error: Exception) -> str:
    """What the page says of an error."""
    if isinstance(error, InputError):
        return str(error)
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    traceback.print_exception(error)
    return "This is a fault in phenotax. The window that started it has the details, for a bug report."


def _listen(pipe: IO[str], requests: SimpleQueue[str]) -> None:
    """Pass on the server's requests. Its end of the pipe closes even if it is killed, and all work then ends."""
    for line in pipe:
        requests.put(line)
    os._exit(0)


def main() -> None:
    server, sys.stdout = sys.stdout, sys.stderr  # What a library prints is not for the server.

    def say(**said: Any) -> None:
        print(json.dumps(said), file=server, flush=True)

    requests = SimpleQueue[str]()
    # On Windows, loading a library can wait for ever while a thread is reading standard input itself.
    pipe = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    while True:
        try:
            _answer(json.loads(requests.get()), say)
        except Exception as error:
            say(error=_explained(error), file=error.file if isinstance(error, InputError) else None)
        print(file=server, flush=True)


if __name__ == "__main__":
    main()
