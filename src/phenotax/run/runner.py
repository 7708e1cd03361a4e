"""Running tasks in threads or on Dask, and keeping finished ones so that a stopped run can resume."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from functools import partial
from pathlib import Path

from phenotax.errors import InputError
from phenotax.learners.training_set import TrainingSet
from phenotax.model.threads import workers
from phenotax.options import Running
from phenotax.run.checkpoints import Checkpoints
from phenotax.run.cluster import on_cluster
from phenotax.run.tasks import Fold, Task, run_task

# Takes the numbers of finished fits and of all fits.
Progress = Callable[[int, int], None]
# On fewer cells, the default model's fits are mostly Python, where threads only get in each other's way.
MIN_FOR_THREADS = 150_000


def run_tasks(
    training: TrainingSet,
    tasks: Sequence[Task],
    options: Running,
    folder: Path | None,
    progress: Progress | None,
) -> tuple[dict[Task, Fold], int]:
    """Each task's result, and how many fits an earlier run had done. They are kept in `folder`, if there is one."""
    kept = Checkpoints(folder, training) if folder else None
    done = {task: fold for task in tasks if kept and (fold := kept.find(task))}
    resumed, report = sum(task.fits for task in done), progress or (lambda finished, total: None)
    count, total = resumed, sum(task.fits for task in tasks)
    waiting = [task for task in tasks if task not in done]
    # The longest go first, so that no core waits for a late one.
    waiting.sort(key=lambda task: -task.fits * len(task.split.train if task.split else training.y))
    report(count, total)
    scheduler = options["scheduler"]
    start = partial(on_cluster, scheduler) if scheduler else partial(_in_threads, options["jobs"])
    with closing(start(training, waiting)) as finished:
        for task, fold in finished:
            done[task] = fold
            if kept:
                kept.add(task, fold)
            report(count := count + task.fits, total)
    return done, resumed


def _in_threads(
    jobs: int | None, training: TrainingSet, tasks: Sequence[Task]
) -> Generator[tuple[Task, Fold]]:
    if jobs == 0:
        raise InputError("--jobs can't be 0. Give 1 or more, or -1 for one a core.")
    if (
        jobs is None
        and sum(table.values.size for table in training.tables.values()) < MIN_FOR_THREADS
        and all(t.method.model == "ensemble" for t in tasks)
    ):
        jobs = 1
    with workers(None if jobs == -1 else jobs) as pool:
        futures = {pool.submit(run_task, training, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures[future], future.result()
