"""One sync: send what the hub has not signed for, a bundle at a time."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from agent.errors import UserError
from agent.grid import DAY
from agent.live import control
from agent.live.clock import Clock
from agent.settings import SETTINGS_FILE, Settings
from agent.settings.links import Upstream
from agent.store import Store
from agent.upstream import snapshots, state
from agent.upstream.client import Client, UploadError
from agent.upstream.envelope import MAX_BYTES, TAG_BYTES, FormatError, Kind, TooLargeError, seal, unseal
from agent.upstream.keys import load_key
from agent.upstream.messages import BUNDLES_PATH, RESTORE_PATH, read_receipt
from agent.upstream.packing import MOST_STEPS, Packed, Packer, confirm

BUNDLE_ROWS = 32_768  # about 130 KB, which a poor link gets through in a minute
LARGEST_ANSWER = 4096
SMALL = 4096  # bytes; when a bundle below this fails, its size was not the reason


def hub_of(settings: Settings) -> Upstream:
    if settings.upstream is None:
        remedy = "run `odin-agent init --hub URL`, or use a stick"
        raise UserError(f"{SETTINGS_FILE} names no hub under [upstream]: {remedy}")
    return settings.upstream


class Sync:
    """Call `run` until it returns True. What it has sent so far is in `bundles`, `rows` and `size`."""

    def __init__(self, directory: Path, settings: Settings, clock: Clock) -> None:
        self.directory = directory
        self.hub = hub_of(settings)
        self.step = settings.step
        self.clock = clock
        self.on_sent: Callable[[int], None] = lambda rows: None
        self.resend_from: int | None = None  # set it to 0 to send again all that is stored
        self.models_now = False
        self.bundles = self.rows = self.size = self.model_size = 0
        self.models_problem: str | None = None

    def run(self, seconds: float = float("inf")) -> bool:
        """False if time ran out first. A failure is noted for `status`, and raised."""
        control.ask(self.directory, "commit")
        with Store(self.directory) as self._store:
            try:
                self._packer = Packer(self._store, load_key(self.directory), os.urandom(8))
                with closing(Client(self.hub.address, self.directory)) as self._client:
                    if not self._send_rows(self.clock.monotonic() + seconds):
                        return False
                    self._send_models()
                    return True
            except (UserError, OSError) as error:
                with suppress(UserError):
                    state.update(self._store, problem=str(error))
                raise

    def _send_rows(self, deadline: float) -> bool:
        store, steps = self._store, MOST_STEPS
        while True:
            after = store.acknowledged if self.resend_from is None else self.resend_from
            packed = self._packer.rows(after, BUNDLE_ROWS, steps)
            try:
                self._post(packed)
            except UploadError as error:
                too_large = error.status == 413 or (error.cut and len(packed.data) > SMALL)
                if not too_large or packed.steps < 2:
                    raise
                steps = packed.steps // 2
                continue
            with store.transaction():
                confirm(store, packed.cover)
                state.update(store, last_receipt=round(self.clock.time()), problem=None)
            if self.resend_from is not None:
                self.resend_from = packed.cover.upto
            self.bundles, self.rows = self.bundles + 1, self.rows + packed.rows
            self.size += len(packed.data)
            self.on_sent(packed.rows)
            done = packed.cover.upto >= self._packer.end
            if done or self.clock.monotonic() > deadline:
                return done

    def _send_models(self) -> None:
        store = self._store
        known, written = state.read(store), store.written
        due = self.models_now or not known["models_sent"] <= written < known["models_next"]
        if not (due and (snapshot := snapshots.take(store))):
            return
        # Young models change fast, so their copies are taken closer together.
        pause = min(self.hub.snapshot_days * DAY, 3 * snapshot.steps * self.step)
        try:
            packed = self._packer.snapshot(snapshot)
            self._post(packed)
            self.model_size = len(packed.data)
        except (UploadError, TooLargeError) as error:
            if isinstance(error, UploadError) and not (error.status == 413 or error.cut):
                raise
            # Trying at every sync would cost more than all the rows do.
            pause = min(pause, DAY)
            self.models_problem = f"the copy of the models did not get through: {error}"
        state.update(
            store, models_sent=written, models_next=written + pause, models_problem=self.models_problem
        )

    def _post(self, packed: Packed) -> None:
        answer = self._client.post(BUNDLES_PATH, packed.data, LARGEST_ANSWER)
        try:
            if read_receipt(answer, self._packer.key) != (packed.cover, packed.data[-TAG_BYTES:]):
                raise FormatError("the receipt is for another bundle")
        except FormatError as error:
            raise _impostor(self.hub, error) from None


def fetch_snapshot(directory: Path, settings: Settings) -> bytes:
    hub, key = hub_of(settings), load_key(directory)
    with closing(Client(hub.address, directory)) as client:
        answer = client.post(RESTORE_PATH, seal(Kind.REQUEST, os.urandom(8), key), MAX_BYTES + 1)
    try:
        return unseal(answer, Kind.SNAPSHOT, key)
    except FormatError as error:
        raise _impostor(hub, error) from None


def _impostor(hub: Upstream, error: FormatError) -> UploadError:
    causes = "a network's login page may be in the way, or upstream.url is wrong"
    return UploadError(f"{hub.address.url} answered 200, but {error}: {causes}")
