"""The `phenotax` program: it runs one command, and turns what goes wrong into a message and an exit status."""

import errno
import gc
import os
import sys
import warnings

from cyclopts import CycloptsError, MissingArgumentError

from phenotax.apps import terminal
from phenotax.apps.commands import app
from phenotax.errors import OUT_OF_MEMORY, InputError, is_out_of_memory


def run(arguments: list[str]) -> int:
    """Run a command and give its exit status: 2 for bad input, 1 for a lack of disk or memory, 130 if interrupted."""
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except MissingArgumentError as error:
        name = error.argument.name if error.argument else "more"
        terminal.say(f"Error: Give a value for {name}. For help, run: phenotax {arguments[0]} --help", "red")
        return 2
    except (InputError, CycloptsError) as error:
        terminal.say(f"Error: {error}", "red")
        return 2
    except BrokenPipeError:
        return 141
    except (OSError, MemoryError, ImportError, RuntimeError, SystemError) as error:
        if is_out_of_memory(error):
            terminal.say(f"Error: {OUT_OF_MEMORY}", "red")
            return 1
        if not isinstance(error, OSError):
            raise
        cause = "Standard output is closed" if error.errno == errno.EBADF else error.strerror or error
        terminal.say(f"Error: {cause}{f': {error.filename}' if error.filename else ''}.", "red")
        return 1 if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) else 2
    except KeyboardInterrupt:
        terminal.say("Stopped. If any fits had finished, the same command resumes from them.")
        return 130
    return 0


def main() -> None:
    """The `phenotax` program."""
    # Python gives None for a closed stream. Output then fails when it is written, and messages go nowhere.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # scikit-learn's baselines say this of many small classes, once for each tree.
    warnings.filterwarnings("ignore", "The number of unique classes")
    # Imports and figures make many small objects that stay, so searching them for garbage is mostly lost time.
    gc.set_threshold(500_000)
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Python's own exit would wait for fits that are still running, and unloads the libraries slowly.
    os._exit(status)
