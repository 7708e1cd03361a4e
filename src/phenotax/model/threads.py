"""Running NumPy's work on all cores, one piece of work a core."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from threadpoolctl import ThreadpoolController


@contextmanager
def workers(jobs: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Threads, one for each core by default, in which every numerical library uses just one thread.

    That avoids oversubscription, and rounds sums alike at any number of jobs. OpenBLAS has one limit for the whole
    process, but OpenMP and MKL have one for each thread, so each worker sets it too.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = partial(ThreadpoolController().limit, limits=1)
    pool = ThreadPoolExecutor(jobs or cores, initializer=limit)
    try:
        with limit():
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
