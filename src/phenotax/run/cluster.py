"""Running tasks on Dask."""

from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from typing import Any

from threadpoolctl import threadpool_limits

from phenotax.errors import InputError
from phenotax.learners.method import find_learner
from phenotax.learners.training_set import TrainingSet
from phenotax.run.tasks import Fold, Task, run_task

CONNECT_SECONDS, WORKER_SECONDS = 10, 60


def on_cluster(scheduler: Any, training: TrainingSet, tasks: Sequence[Task]) -> Generator[tuple[Task, Fold]]:
    """Each task with its result as it finishes, given a scheduler's address, a cluster or a `Client`."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install phenotax with its `cluster` extra.") from error
    with ExitStack() as stack:
        client = scheduler
        if not isinstance(client, distributed.Client):
            try:
                client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler!r}. Start `dask scheduler` and pass its address."
                ) from error
            stack.callback(client.close)
        # A cluster made in Python may start workers only once there are tasks, or wait long in a queue.
        if isinstance(scheduler, str):
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError(
                    f"The Dask scheduler has no workers. Start one with `dask worker {scheduler}`."
                ) from error
        try:
            # The scheduler can rebuild a task's result after losing a worker, which it can't for scattered data.
            shared = client.submit(_same, training, pure=False)
            futures = {client.submit(_run_single_threaded, shared, task, pure=False): task for task in tasks}
            stack.callback(lambda: client.status == "running" and client.cancel(list(futures)))
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except distributed.KilledWorker as error:
            raise InputError("A fit keeps killing its Dask worker. Give the workers more memory.") from error
        except (
            CancelledError,
            distributed.client.ClosedClientError,
            distributed.comm.CommClosedError,
        ) as error:
            raise InputError(
                "The Dask scheduler was lost, or cancelled the fits. Once it is back, the same command resumes."
            ) from error


def _same(training: TrainingSet) -> TrainingSet:
    return training


def _run_single_threaded(training: TrainingSet, task: Task) -> Fold:
    find_learner(task.method.model)  # Loads its libraries, so that the limit reaches them.
    threadpool_limits(1)
    return run_task(training, task)
