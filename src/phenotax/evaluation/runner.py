"""Running tasks in threads or on Dask, and keeping finished ones so that a stopped run can resume."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from phenotax.errors import InputError
from phenotax.evaluation.checkpoints import Checkpoints
from phenotax.evaluation.cluster import on_cluster
from phenotax.evaluation.fits import Data, Fold, Task, run_task

# Takes the numbers of finished fits and of all fits.
Progress = Callable[[int, int], None]


@dataclass
class Runner:
    """Where tasks run.

    Attributes:
        jobs: Threads; None or -1 for one a core.
        scheduler: A Dask address or `Client`, to use in place of threads.
        folder: Where finished fits are kept, if anywhere.
        progress: Called after each fit.
        resumed: How many fits an earlier run had finished.
    """

    jobs: int | None = None
    scheduler: Any = None
    folder: Path | None = None
    progress: Progress | None = None
    resumed: int = 0

    def __post_init__(self) -> None:
        if self.jobs in (None, -1):
            self.jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        elif self.jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {self.jobs}.")

    def run(self, data: Data, tasks: Sequence[Task]) -> list[Fold]:
        """Each task's result, in the tasks' order."""
        kept = Checkpoints(self.folder, data) if self.folder else None
        done = {n: fold for n, task in enumerate(tasks) if kept and (fold := kept.find(task))}
        self.resumed = len(done)
        # The longest go first, so that no core waits for a late one.
        order = sorted(set(range(len(tasks))) - set(done), key=lambda n: -len(tasks[n].split.train))
        waiting = {n: tasks[n] for n in order}
        report = self.progress or (lambda finished, total: None)
        report(len(done), len(tasks))
        start = partial(on_cluster, self.scheduler) if self.scheduler else self._in_threads
        with closing(start(data, waiting)) as finished:
            for n, fold in finished:
                done[n] = fold
                if kept:
                    kept.add(tasks[n], fold)
                report(len(done), len(tasks))
        return [done[n] for n in range(len(tasks))]

    def _in_threads(self, data: Data, tasks: dict[int, Task]) -> Generator[tuple[int, Fold]]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            # One BLAS thread a fit avoids oversubscription, and rounds sums alike at any number of jobs.
            with threadpool_limits(1):
                futures = {pool.submit(run_task, data, task): n for n, task in tasks.items()}
                for future in as_completed(futures):
                    yield futures[future], future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
