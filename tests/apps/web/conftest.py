import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from browsing import PATIENCE_MS


class Served(NamedTuple):
    address: str
    process: subprocess.Popen
    temporary: Path


@pytest.fixture(scope="session")
def metabolites(planted):
    """Intensities of the small cohort's samples, which are in rows."""
    rng, names = np.random.default_rng(0), [f"compound_{n}" for n in range(40)]
    return pd.DataFrame(rng.lognormal(8, 1, (80, 40)).round(2), planted[0].index, names)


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


@pytest.fixture(scope="module")
def served(serve):
    with serve() as served:
        yield served


@pytest.fixture
def open_tab(browser, served):
    """Open tabs of one browser window. No script may fail in them, and they may ask nothing of another address."""
    window, faults, addresses = browser.new_context(viewport={"width": 1280, "height": 720}), [], []
    window.set_default_timeout(PATIENCE_MS)
    window.on("weberror", faults.append)
    window.on("dialog", faults.append)
    window.on(
        "request", lambda request: request.url.startswith(tuple(addresses)) or faults.append(request.url)
    )

    def opened(address=served.address):
        addresses.append(address)
        page = window.new_page()
        page.goto(address)
        return page

    yield opened
    window.close()
    assert faults == []
