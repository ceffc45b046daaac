"""Independent jobs, run on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from agent.errors import UserError
from agent.progress import Progress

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

    @contextmanager
    def _results(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
        if not self.scheduler and (self.jobs == 1 or len(tasks) < 2):
            yield (task() for task in tasks)
            return
        import joblib

        calls = [joblib.delayed(task)() for task in tasks]
        if self.scheduler:
            with _client(self.scheduler), joblib.parallel_config(backend="dask"):
                yield joblib.Parallel(n_jobs=-1, return_as="generator")(calls)
        else:
            processes = min(self.jobs or joblib.cpu_count(), len(tasks))
            yield joblib.Parallel(n_jobs=processes, return_as="generator")(calls)


def _client(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
