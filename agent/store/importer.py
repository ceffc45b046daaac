"""Adding recorded rows to a store in bulk, beside a running agent or without one."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agent.errors import UserError
from agent.store.block import ABSENT, FLAG, MODEL, NO_ROW, SOURCE, Block, rank, steps_per_block
from agent.store.database import FullError, Store, random_learner
from agent.store.history import dated
from agent.store.query import read
from agent.store.space import make_room

if TYPE_CHECKING:
    from agent.core import Event

NO_RANK = rank(NO_ROW, 0)
BYTES_PER_ROW = 12  # more than a packed row takes


class Importer:
    """Takes what one Network produces. A row is written only if it outranks the stored one."""

    def __init__(self, store: Store, limit: int) -> None:
        self.store = store
        self.limit = limit
        self.file = store.path.stat().st_ino
        self.learner = random_learner()
        self.base: int | None = None
        self.last_written: dict[str, int] = {}
        self.added = self.replaced = 0
        self.recorded: Counter[str] = Counter()  # events, by kind

    def write(
        self,
        names: Sequence[str],
        times: NDArray[Any],
        results: NDArray[Any],
        values: Mapping[str, NDArray[Any]] | None = None,
        events: Iterable["Event"] = (),
        origin: int = 0,
        step: int = 0,
    ) -> None:
        """Write one chunk, all or nothing.

        `times` (steps,) are rising seconds; `results` is (steps, sensors, COLUMNS); each of `values` is
        (steps, sensors) in tenths, or ABSENT. `events` are the network's since the last chunk, with
        `origin` the time of its step 0 and `step` in seconds.
        """
        if not len(times) or not len(names):
            return
        stored = self._stored_ranks(names, times)
        wins = rank(results[..., SOURCE], results[..., FLAG]) > stored
        changed, replaced = int(wins.sum()), int((wins & (stored > NO_RANK)).sum())
        if changed and not make_room(self.store, changed * BYTES_PER_ROW, self.limit, sacrifice=False):
            raise FullError(
                f"{self.store.path} has no room for more rows: upload what it holds, free some disk, "
                "or raise store_limit_mb. Then import again; nothing is added twice"
            )
        with self.store.transaction():
            size = steps_per_block(len(names))
            for first in range(0, len(times), size):
                part = slice(first, first + size)
                if wins[part].any():
                    others = {name: column[part] for name, column in (values or {}).items()}
                    self.store.append(self._block(names, times[part], results[part], others, wins[part]))
            entries = (dated(event, origin, step, self.learner, self.base or 0) for event in events)
            written = self.last_written
            # Others concern a stored neighbour, rows that were there already, or the time after a card ends.
            kept = [e for e in entries if e.sensor in written and e.since <= written[e.sensor]]
            self.store.record(kept)
        if self.store.path.stat().st_ino != self.file:
            raise UserError(f"{self.store.path} was rebuilt meanwhile: import again; nothing is added twice")
        self.added += changed - replaced
        self.replaced += replaced
        self.recorded.update(entry.kind for entry in kept)

    def _stored_ranks(self, names: Sequence[str], times: NDArray[Any]) -> NDArray[np.int8]:
        ranks = np.full((len(times), len(names)), NO_RANK, np.int8)
        places = {name: place for place, name in enumerate(names)}
        for sheet in read(self.store, int(times[0]), int(times[-1]) + 1, places):
            rows = np.searchsorted(times, sheet.times)
            shared = times[rows] == sheet.times
            cells = np.ix_(rows[shared], [places[name] for name in sheet.names])
            ranks[cells] = rank(sheet.results[..., SOURCE], sheet.written)[shared]
        return ranks

    def _block(
        self,
        names: Sequence[str],
        times: NDArray[Any],
        results: NDArray[Any],
        values: Mapping[str, NDArray[Any]],
        wins: NDArray[np.bool_],
    ) -> Block:
        if self.base is None:
            self.base = self.store.new_model_base()
        steps, sensors = np.flatnonzero(wins.any(axis=1)), np.flatnonzero(wins.any(axis=0))
        kept = tuple(names[sensor] for sensor in sensors.tolist())
        last = times[len(times) - 1 - wins[::-1].argmax(axis=0)]
        self.last_written.update(zip(kept, last[sensors].tolist(), strict=True))

        def cut(cells: NDArray[Any], filler: int) -> NDArray[np.int32]:
            result = cells.take(steps, axis=0).take(sensors, axis=1).astype(np.int32, copy=False)
            result[losers] = filler
            return result

        losers = np.nonzero(~wins.take(steps, axis=0).take(sensors, axis=1))
        rows = cut(results, NO_ROW)
        rows[..., MODEL] += (rows[..., MODEL] >= 0) * self.base
        others = {name: array("i", cut(column, ABSENT).tobytes()) for name, column in values.items()}
        stamps = array("q", times[steps].astype(np.int64).tobytes())
        return Block(self.learner, kept, stamps, array("i", rows.tobytes()), others)
