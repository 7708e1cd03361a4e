import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest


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
