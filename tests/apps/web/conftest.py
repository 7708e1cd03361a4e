import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest


class Served(NamedTuple):
    address: str
    process: subprocess.Popen
    temporary: Path


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Run `phenotax serve` with these arguments, and with a temporary folder of its own."""

    @contextmanager
    def started(*arguments):
        temporary = tmp_path_factory.mktemp("server")
        command = [sys.executable, "-m", "phenotax", "serve", "--no-browser", *map(str, arguments)]
        environment = os.environ | {"TMPDIR": str(temporary)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield Served(process.stdout.readline().strip(), process, temporary)
            finally:
                process.terminate()

    return started
