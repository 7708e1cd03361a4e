"""Reading and fitting happen in child processes, so that they can be stopped at once and can't crash the server."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Said = dict[str, Any]
# A line may hold a whole table of calls.
LONGEST_LINE = 1 << 31
# One takes the next job, and the other the job after it, if that one is cancelled.
MAX_IDLE = 2
CRASHED = "The work ended unexpectedly, most likely for lack of memory. Try fewer --jobs, or a higher --rank."


class Workers:
    """Gives each job a process to itself. One is always started ahead, as loading the libraries takes a while."""

    def __init__(self, private: Path) -> None:
        self._environment = os.environ | {"TMPDIR": str(private)}
        self._tasks: set[asyncio.Task[None]] = set()
        self._idle: list[Process] = []

    async def __aenter__(self) -> None:
        self._idle.append(await self._start())

    async def __aexit__(self, *error: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*map(_end, self._idle))

    def submit(self, request: dict[str, Any], said: Said, then: Callable[[Said], None]) -> asyncio.Task[None]:
        """Start a job, which adds to `said` as it goes and then calls `then`. Cancelling the task ends the process."""
        task = asyncio.create_task(self._work(request, said, then))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _start(self) -> Process:
        # In a session of its own, Ctrl-C reaches only the server, which then ends it.
        command = (sys.executable, "-P", "-m", "phenotax.apps.web.worker")
        return await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            limit=LONGEST_LINE,
            env=self._environment,
            start_new_session=True,
        )

    async def _work(self, request: dict[str, Any], said: Said, then: Callable[[Said], None]) -> None:
        self._idle = [process for process in self._idle if process.returncode is None]
        while len(self._idle) < MAX_IDLE:
            self._idle.append(await self._start())
        process, is_free = self._idle.pop(0), False
        try:
            # A run may leave threads and much memory behind, so its process is not used again.
            is_free = await _ask(process, request, said) and "results" not in request
        finally:
            if is_free and len(self._idle) < MAX_IDLE:
                self._idle.insert(0, process)
            else:
                await _end(process)
        then(said)


async def _ask(process: Process, request: dict[str, Any], said: Said) -> bool:
    """Send a request and gather the answer, which ends with an empty line. False if the process died first."""
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(request).encode() + b"\n")
    while (line := await process.stdout.readline()).endswith(b"\n"):
        if not line.strip():
            return True
        said.update(json.loads(line))
    said["error"] = CRASHED
    return False


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
