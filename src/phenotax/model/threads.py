"""Running NumPy's work on all cores, one piece of work a core."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[ThreadpoolController]:
    """Hold every numerical library to one thread.

    Sums then round alike on any number of cores, and no small product waits for a core that another program has.
    """
    libraries = ThreadpoolController()
    with libraries.limit(limits=1):
        yield libraries


@contextmanager
def workers(jobs: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Threads, one for each core by default, in which every numerical library uses `one_thread`.

    OpenBLAS has one limit for the whole process, but OpenMP and MKL have one for each thread, so each sets it too.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with one_thread() as libraries:
        pool = ThreadPoolExecutor(jobs or cores, initializer=lambda: libraries.limit(limits=1))
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
