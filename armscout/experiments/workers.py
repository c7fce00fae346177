"""Where trials run: on this machine's cores through joblib, or on a Ray cluster."""

import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError

from armscout.experiments.trial import Trial, TrialOutcome, run_trial
from armscout_core.errors import InputError, missing_extra

DIED = "its process died; it may have run out of memory"


def on_cores(trials: list[Trial], workers: int | None) -> Iterator[TrialOutcome]:
    """A process that dies takes joblib's others with it, so those under way are then tried one by one."""
    workers = workers or cpu_count()
    waiting = {(trial.cell, trial.config["seed"]): trial for trial in trials}
    while waiting:
        try:
            for outcome in _parallel(list(waiting.values()), workers):
                del waiting[outcome.cell, outcome.seed]
                yield outcome
        except TerminatedWorkerError:
            for trial in [waiting.pop(key) for key in list(waiting)[:workers]]:
                try:
                    yield from _parallel([trial], workers)
                except TerminatedWorkerError:
                    yield trial.outcome(error=DIED)


def _parallel(trials: list[Trial], workers: int) -> Iterator[TrialOutcome]:
    """With one worker, joblib stays in this process."""
    # joblib takes a worker that imports torch for one that leaks, and replaces it between runs.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    options = {"initializer": _follow_parent, "initargs": (os.getpid(),)}
    parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, **options)
    yield from parallel(map(delayed(run_trial), trials))


def _follow_parent(parent: int) -> None:
    """A killed sweep's workers would go on writing, and keep its resume out of their folders."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def ray_cluster(address: str) -> Iterator[None]:
    if find_spec("ray") is None:
        raise InputError(missing_extra("--ray", "ray"))
    import ray

    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host, int(port)), timeout=5).close()  # Ray would keep trying for minutes
        ray.init(address, log_to_driver=False, logging_level="error")
    except ray.exceptions.AuthenticationError as error:
        raise InputError(f"--ray: {address} needs its token; set RAY_AUTH_TOKEN to it") from error
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"--ray: no cluster answers at {address!r}; give its head as HOST:PORT") from error
    try:
        yield
    finally:
        ray.shutdown()


def on_ray(trials: list[Trial]) -> Iterator[TrialOutcome]:
    """Ray itself runs a trial again if its worker or its node is lost."""
    import ray

    remote = ray.remote(num_cpus=1, max_retries=3)(run_trial)
    waiting = {remote.remote(trial): trial for trial in trials}
    while waiting:
        (done,), _ = ray.wait(list(waiting))
        trial = waiting.pop(done)
        try:
            yield ray.get(done)
        except ray.exceptions.RayError as error:
            yield trial.outcome(error=f"Ray: {str(error).strip().splitlines()[-1]}")
