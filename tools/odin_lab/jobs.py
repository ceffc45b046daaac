"""Independent jobs, run on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from agent.errors import UserError
from agent.progress import Progress
from odin_lab.display import warn

Key = TypeVar("Key")
Result = TypeVar("Result")
CONNECT_SECONDS = 10


class Workers(NamedTuple):
    jobs: int | None = 1  # processes; None is one for each core
    scheduler: str | None = None  # a Dask cluster's address; its workers need this package installed

    def run(self, label: str, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """Each task's result, in order. A task is a `functools.partial` of a module's function."""
        results = []
        with Progress(label, len(tasks)) as bar, self._results(tasks) as finished:
            for result in finished:
                results.append(result)
                bar.advance(1)
        return results

    def run_groups(
        self, label: str, groups: Mapping[Key, Sequence[Callable[[], Result]]]
    ) -> dict[Key, list[Result]]:
        """The same for several lists of tasks, which all share the workers."""
        results = iter(self.run(label, [task for tasks in groups.values() for task in tasks]))
        return {key: [next(results) for _ in tasks] for key, tasks in groups.items()}

    @contextmanager
    def _results(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
        if self.scheduler:  # not through joblib, which would run here what a cluster of one core should
            with _client(self.scheduler) as client:
                futures = [client.submit(task, key=f"odin-lab-{uuid4()}") for task in tasks]
                yield (future.result() for future in futures)
        elif self.jobs == 1 or len(tasks) < 2:
            yield (task() for task in tasks)
        else:
            import joblib

            processes = min(self.jobs or joblib.cpu_count(), len(tasks))
            yield joblib.Parallel(processes, return_as="generator")(joblib.delayed(task)() for task in tasks)


def _client(address: str) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
    if not client.nthreads():  # type: ignore[no-untyped-call]
        warn(f"waiting for a worker to join {address}")
    return client
