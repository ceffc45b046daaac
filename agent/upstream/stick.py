"""The gateway's side of the offline route. A stick holds only copies until its receipts come back."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent.errors import UserError
from agent.store import Store
from agent.upstream import folder, snapshots, state
from agent.upstream.envelope import TAG_BYTES, DamageError, FormatError, Kind, TooLargeError, unseal
from agent.upstream.keys import Key
from agent.upstream.messages import Cover, Receipt, read_cover, read_receipt
from agent.upstream.packing import Packer, confirm

BUNDLE_ROWS = 100_000
MOST_TOKENS = 200  # `bundle write`s whose receipts are still honoured


@dataclass
class Stick:
    """One folder, as one gateway sees it. The counts say what has been done there."""

    path: Path
    store: Store
    key: Key
    accepted: int = 0  # receipts
    early: int = 0  # receipts that wait for that of an earlier bundle
    bundles: int = 0
    rows: int = 0
    size: int = 0
    notes: list[str] = field(default_factory=list)  # about files that could not be used

    def acknowledge(self, time: int) -> None:
        """Take in this gateway's receipts, then clear them and their bundles off the stick."""
        store, spent = self.store, dict[Path, bytes]()
        receipts = {path: read_receipt(data, self.key) for path, data in self._own(Kind.RECEIPT)}
        if not receipts:
            return
        with store.transaction():
            for path, receipt in sorted(receipts.items(), key=lambda pair: pair[1].cover.after):
                if self._accept(receipt):
                    spent[path] = receipt.tag
            if self.accepted:
                state.update(store, last_receipt=time, problem=None)
        tags = set(spent.values())
        delivered = [path for path, data in self._own(Kind.BUNDLE) if data[-TAG_BYTES:] in tags]
        with suppress(OSError):  # the stick may be read-only; a second reading does no harm
            for path in (*delivered, *spent):
                path.unlink()

    def write(self, again: bool, on_written: Callable[[int], None]) -> None:
        """Write what has no receipt and is not on the stick yet; with `again`, all that is stored."""
        packer = Packer(self.store, self.key, self._new_token())
        for partial in self.path.glob(".*.bundle.part"):  # the stick was pulled out last time
            if folder.is_named_for(partial, self.key.gateway):
                partial.unlink()
        after = 0 if again else self._end_of_chain()
        while True:
            packed = packer.rows(after, BUNDLE_ROWS)
            self._put(packed.data)
            self.rows, after = self.rows + packed.rows, packed.cover.upto
            on_written(packed.rows)
            if after >= packer.end:
                break
        if snapshot := snapshots.take(self.store):
            try:
                self._put(packer.snapshot(snapshot).data)
            except TooLargeError as error:
                self.notes.append(f"the models were left out: {error}")

    def _accept(self, receipt: Receipt) -> bool:
        """Returns whether the receipt has served its purpose."""
        if not self._wrote(receipt.cover):
            return True  # the hub has those rows, but they are an earlier card's, so nothing is freed here
        confirmed = confirm(self.store, receipt.cover)
        if confirmed:
            self.accepted += 1
        else:
            self.early += 1
        return confirmed

    def _wrote(self, cover: Cover) -> bool:
        """A card restored from an image has the same identity and numbers, but not the token."""
        return cover.store.hex() == self.store.identity and cover.token.hex() in self.store.get("tokens", [])

    def _new_token(self) -> bytes:
        token = os.urandom(8)
        with self.store.transaction():
            self.store.set("tokens", [*self.store.get("tokens", []), token.hex()][-MOST_TOKENS:])
        return token

    def _end_of_chain(self) -> int:
        """How far the sound bundles on the stick reach from the last receipt, without a gap."""
        end = self.store.acknowledged
        covers = (read_cover(unseal(data, Kind.BUNDLE, self.key)) for _, data in self._own(Kind.BUNDLE))
        for cover in sorted(filter(self._wrote, covers), key=lambda cover: cover.after):
            if cover.after <= end:
                end = max(end, cover.upto)
        return end

    def _put(self, data: bytes) -> None:
        try:
            folder.write(self.path, data, Kind.BUNDLE)
        except OSError as error:
            raise UserError(
                f"cannot write to {self.path}: {error.strerror}. The {self.bundles} bundle(s) written are "
                "sound and the gateway still has everything; the same command goes on from there"
            ) from None
        self.bundles, self.size = self.bundles + 1, self.size + len(data)

    def _own(self, kind: Kind) -> Iterator[tuple[Path, bytes]]:
        return signed_files(self.path, kind, self.key, self.notes)


def signed_files(path: Path, kind: Kind, key: Key, notes: list[str]) -> Iterator[tuple[Path, bytes]]:
    """This gateway's sound files. Why any other that may be its own cannot be used goes into `notes`."""
    for file in folder.files(path, kind):
        try:
            owner = folder.gateway_of(file)
            if owner == key.gateway or (owner is None and folder.is_named_for(file, key.gateway)):
                data = folder.read(file)
                unseal(data, kind, key)
                yield file, data
        except DamageError as error:
            notes.append(f"{file.name!a} was not written whole, and is dropped: {error}")
            with suppress(OSError):
                file.unlink()
        except (FormatError, OSError) as error:
            notes.append(f"{file.name!a} was left alone: {error}")


def read_snapshots(path: Path, key: Key) -> list[bytes]:
    notes: list[str] = []
    found = [unseal(data, Kind.SNAPSHOT, key) for _, data in signed_files(path, Kind.SNAPSHOT, key, notes)]
    if not found:
        remedy = "put them there with `odin-hub models NAME FOLDER`"
        raise UserError("; ".join([f"{path} holds no models for {key.gateway}: {remedy}", *notes]))
    return found
