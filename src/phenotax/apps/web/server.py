"""Starting the page's server, and leaving nothing behind when it ends."""

import asyncio
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn

from phenotax.api.model import load
from phenotax.apps import terminal
from phenotax.apps.web.access import LOOPBACK, Gate
from phenotax.apps.web.jobs import Workers
from phenotax.apps.web.routes import make_app
from phenotax.apps.web.tabs import Tabs
from phenotax.errors import InputError

# Ctrl-C, `kill`, and closing the terminal.
ENDINGS = [ending for ending in signal.Signals if ending.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def serve(model: Path | None, port: int, upload_limit: float, open_browser: bool) -> None:
    """Serve the page until the program is told to end. `upload_limit` is in gigabytes."""
    if not 0 < upload_limit < 1e6:
        raise InputError(f"--upload-limit must be a number of gigabytes above 0, not {upload_limit:g}.")
    if model:
        load(model)
    with _listen(port) as listener, tempfile.TemporaryDirectory(prefix="phenotax-") as private:
        token, workers = secrets.token_urlsafe(24), Workers(Path(private))
        tabs = Tabs(Path(private), workers, round(upload_limit * 1e9), model)
        config = uvicorn.Config(
            Gate(make_app(tabs, token), token),
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        for ending in ENDINGS:
            signal.signal(ending, server.handle_exit)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        print(address, flush=True)
        terminal.say(
            "Open this address in a browser on this computer. Keep it to yourself, as it is the key."
        )
        terminal.say(
            "Press Ctrl-C to stop. That removes the uploads, and any results that you haven't downloaded."
        )
        if open_browser:
            _open(address, Path(private))
        asyncio.run(_run(server, listener, workers))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is taken or not allowed. Choose another --port, or leave it out to get a free one."
        ) from error


def _open(address: str, private: Path) -> None:
    """Go by way of a private file, since other users can read the arguments that a browser was started with."""
    (door := private / "open.html").write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
    threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()


async def _run(server: uvicorn.Server, listener: socket.socket, workers: Workers) -> None:
    async with workers:
        await server.serve([listener])
