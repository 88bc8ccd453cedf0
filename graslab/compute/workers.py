"""Running tasks in this process, in local processes, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from threadpoolctl import ThreadpoolController

from graslab import digests
from graslab.arrays import Arrays
from graslab.compute.cache import Cache
from graslab.errors import UserError

Task = Callable[[], Any]
PATIENCE = 10  # seconds to wait for a scheduler; six times that for its workers
START_SECONDS = 1.6  # the time that local workers take to import the libraries
LARGEST_KEPT_BLOCK = 31 * 2**20  # bytes


class Workers:
    """A pool of local processes that run tasks. With one worker, tasks run in this process.

    Attributes:
        spare_seconds: How much more work to do in this process before starting the others. Each
            must import the libraries anew, which takes longer than a small job does.
    """

    is_local = True

    def __init__(self, count: int, spare_seconds: float = 0) -> None:
        self.count = count
        self.spare_seconds = spare_seconds

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Run the tasks, and yield each one's position and result as it finishes."""
        waiting = deque(enumerate(tasks))
        forecast = 0.0  # the seconds that the waiting tasks would take in this process
        while waiting and (self.count == 1 or len(waiting) == 1 or forecast < self.spare_seconds):
            _thread_pools()  # first, so that its imports are not timed as part of the task
            start = time.perf_counter()
            outcome = _perform(*waiting.popleft())
            seconds = time.perf_counter() - start
            self.spare_seconds -= seconds
            forecast = seconds * len(waiting)
            yield outcome
        if waiting:
            self.spare_seconds = 0
            yield from self._in_processes(waiting)

    def _in_processes(self, tasks: Iterable[tuple[int, Task]]) -> Iterator[tuple[int, Any]]:
        from joblib import Parallel, delayed

        # joblib replaces a worker that has grown, between tasks; nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        parallel = Parallel(
            self.count,
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
            initializer=_follow,
            initargs=(os.getpid(),),
        )
        try:
            yield from parallel(delayed(_perform)(k, task) for k, task in tasks)
        except BrokenExecutor:
            raise UserError(
                "A worker was killed, perhaps for lack of memory. To resume, run the same "
                "command with a lower --jobs."
            ) from None

    def check(self, *paths: Path) -> None:
        """Raise unless every worker has this code, and can read these files."""


class Cluster(Workers):
    """The workers of a Dask cluster."""

    is_local = False

    def __init__(self, client: Any) -> None:
        super().__init__(sum(client.nthreads().values()))
        self.client = client
        self.check()

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        try:
            self.check()  # more workers may have joined since the last check
            futures = as_completed(
                [self.client.submit(_perform, k, task, pure=False) for k, task in enumerate(tasks)],
                loop=self.client.loop,
            )
            while not futures.is_empty():
                if futures.has_ready():
                    yield next(futures).result()
                else:
                    time.sleep(0.05)
                    _wait_for_a_worker(self.client)
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise UserError(
                f"The cluster failed ({error}). Run the same command to resume."
            ) from None

    def check(self, *paths: Path) -> None:
        code = digests.of_code("**/*.py")
        for worker, answer in self.client.run(_inspect, paths, on_error="return").items():
            if isinstance(answer, Exception) or answer[0] != code:
                raise UserError(
                    f"The worker {worker} lacks this version of graslab or of its numerical "
                    "packages. Start the workers from the same environment."
                )
            if unseen := answer[1]:
                raise UserError(
                    f"The worker {worker} cannot see {unseen[0]}. Every worker needs the data "
                    "folder at the same path."
                )


@dataclass(frozen=True, kw_only=True)
class ClientCache(Cache):
    """The cache of a cluster's client, which copies entries that it lacks from the workers."""

    client: Any

    def lacking(self, keys: Iterable[str]) -> set[str]:
        """Return the keys that have no entry here, nor on any worker."""
        missing = super().lacking(keys)
        if not missing:
            return missing
        on_each_worker = self.client.run(self.lacking, missing, on_error="ignore")
        return missing.intersection(*on_each_worker.values())

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        def from_a_worker() -> Arrays:
            found = self.client.run(self.get, key, on_error="ignore").values()
            return next(filter(None, found), None) or compute()

        return super().fetch(key, from_a_worker)

    def __reduce__(self) -> tuple[type, tuple]:
        return Cache, (self.folder, self.cap_gb)  # a task uses the worker's own cache


@contextmanager
def start(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Yield `jobs` local workers, by default one per core, or a Dask scheduler's cluster."""
    if scheduler is None:
        from joblib import cpu_count

        count = jobs or cpu_count()
        saved_share = 1 - 1 / count  # the fraction of a job's time that running workers save
        spare_seconds = 0 if jobs or count == 1 else START_SECONDS / saved_share
        yield Workers(count, spare_seconds)
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask. Install graslab with its [dask] extra.") from None
    try:
        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:  # TLS raises the last two
        reason = str(error).partition("\n")[0]
        raise UserError(
            f"No Dask scheduler answers at {scheduler} ({reason}). Check the address, such as "
            "tls://host:8786, and the certificates in Dask's settings; or leave out --scheduler "
            "to run here."
        ) from None
    with client:
        _wait_for_a_worker(client)
        yield Cluster(client)


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=6 * PATIENCE)
    except TimeoutError:
        raise UserError(
            "The Dask scheduler has no workers. Start one with 'dask worker'."
        ) from None


def _inspect(paths: Sequence[Path]) -> tuple[str, list[str]]:
    """Return the digest of this worker's code, and the paths that it cannot read."""
    return digests.of_code("**/*.py"), [str(path) for path in paths if not os.access(path, os.R_OK)]


def _perform(position: int, task: Task) -> tuple[int, Any]:
    """Run a task on one thread, since the workers already use every core between them."""
    import cv2

    _keep_freed_memory()
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _thread_pools().limit(limits=1):
            return position, task()
    finally:
        cv2.setNumThreads(threads)


@cache
def _keep_freed_memory() -> None:
    """Make the allocator keep freed arrays for reuse, by allocating and freeing a large one.

    Linux's allocator gives a freed array back to the system, only to fault it in again for the next
    sample, unless it has seen a larger block freed (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    np.empty(LARGEST_KEPT_BLOCK, np.uint8)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it has its own BLAS, which must be loaded to be limited)

    return ThreadpoolController()


def _follow(parent: int) -> None:
    """Make this worker ignore Ctrl-C, which the parent handles, and exit if the parent dies."""

    def watch() -> None:
        # Windows never gives an orphan a new parent, so `os.getppid` would tell nothing there.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
