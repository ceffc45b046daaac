"""Files and folders to a Recording."""

import gc
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from agent.errors import UserError
from agent.files import clocks
from agent.files.date_order import DateOrders
from agent.files.formats import name_from_path, read_cells
from agent.files.model import Array, Cells, EmptyFileError, NotSensorFileError, ReadOptions
from agent.files.numbers import UNDECIDED, UNREADABLE, Numbers
from agent.files.odin_rows import OdinRows
from agent.files.places import Places
from agent.files.recording import Parsed, Recording
from agent.files.tables import Context
from agent.files.text import open_bytes
from agent.files.times import ORDERS, Times, parse_times, time_kind
from agent.progress import Progress

# A block's rows are lists, which the garbage collector would search again and again before they are freed.
ROWS_BETWEEN_COLLECTIONS = 100_000


def read_files(
    files: dict[Path, bool], options: ReadOptions, scratch: Path | None = None, progress: bool = False
) -> Recording:
    """Read what `list_files` found. Readings that do not fit in memory wait in the folder `scratch`."""
    recording = Recording(options, scratch)
    dates, odin, places = DateOrders(list(files), options), OdinRows(recording), Places(recording)
    thresholds = gc.get_threshold()
    gc.set_threshold(ROWS_BETWEEN_COLLECTIONS)
    try:
        with Progress("reading", sum(path.stat().st_size for path in files), progress) as bar:
            for path, named in files.items():
                try:
                    _File(path, recording, dates, odin, places).read(bar.advance)
                    recording.report.files += 1
                except UserError as error:
                    message = str(error) if str(error).startswith(str(path)) else f"{path}: {error}"
                    if not isinstance(error, EmptyFileError if named else NotSensorFileError):
                        raise UserError(message) from None
                    recording.report.passed_over.append(message)
        places.check()
        odin.release()
        recording.report.readings = recording.spool.count
        _note_lookalikes(recording)
        if not recording.spool.count:
            reasons = [*recording.report.passed_over, *recording.report.skipped_lines()][:10]
            raise UserError("\n  ".join([f"no PM2.5 readings in {_listed(list(files))}", *reasons]))
    except BaseException:
        recording.close()
        raise
    finally:
        gc.set_threshold(*thresholds)
    return recording


def _note_lookalikes(recording: Recording) -> None:
    seen: dict[str, str] = {}
    for name in recording.spans():
        twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().strip("."), name)
        if twin != name:
            recording.report.note(
                f"{twin!r} and {name!r} were taken for two sensors: if they are one, respell it."
            )


def _listed(files: Sequence[Path]) -> str:
    return str(files[0]) if len(files) == 1 else f"{len(files)} files" if files else "an empty folder"


class _File:
    """Parses one file's cells into the recording."""

    def __init__(
        self, path: Path, recording: Recording, dates: DateOrders, odin: OdinRows, places: Places
    ) -> None:
        self._path, self._recording = path, recording
        self._dates, self._odin, self._places = dates, odin, places
        self._order = recording.options.date_order
        self._skip = partial(recording.report.skip, path)
        self._numbers, self._other_numbers = Numbers(), Numbers()
        self._ignored: dict[str, None] = {}
        # A column of a wide table that has text and never a number is a remark, not a sensor.
        self._with_numbers: set[str] = set()
        self._with_text: set[str] = set()

    def read(self, advance: Callable[[float], None]) -> None:
        options, done = self._recording.options, 0
        lone_name = options.sensor or name_from_path(self._path)
        context = Context(
            options, lone_name, self._skip, lambda names: self._ignored.update(dict.fromkeys(names))
        )
        with open_bytes(self._path) as (stream, position):
            for cells in read_cells(stream, context):
                if len(cells.lines):
                    self._add(cells)
                advance(position() - done)
                done = position()
        self._recording.end_file(self._path)
        remarks = sorted(self._with_text - self._with_numbers)
        self._ignored.update(dict.fromkeys(remarks))
        self._recording.remarks.update(remarks)
        if self._ignored:
            self._recording.report.note(f"Columns not taken for sensors: {', '.join(self._ignored)[:500]}.")

    def _add(self, cells: Cells) -> None:
        times = self._times(cells.times)
        values = self._numbers.parse(cells.values.values(), len(cells.lines), cells.context)
        keep = times.valid
        if not keep.all():
            undated = np.flatnonzero(~keep).tolist()
            junk = [at for at in undated if cells.times[at].strip("T ") or not np.isnan(values[at]).all()]
            self._skip("no readable time", cells.lines[junk])
        keep = keep & self._readable(cells, values, keep)
        sensors = self._sensors(cells, keep)
        rows = Parsed(cells.lines, times.time, sensors, values, self._others(cells))
        keep &= sensors[:, 0] >= 0
        self._places.add(cells.places, rows, keep)
        zoned = times.zoned | cells.utc
        if cells.utc and time_kind(cells.times[0]) == "date":
            self._recording.report.note("Dates with no time of day keep their day, at 00:00 UTC.")
        self._recording.add_utc(self._path, rows.take(keep & zoned))
        if cells.odin:
            self._odin.add(self._path, rows.take(keep & ~zoned), self._offsets(cells, times)[keep & ~zoned])
        else:
            self._recording.add_local(self._path, rows.take(keep & ~zoned))

    def _others(self, cells: Cells) -> Array:
        """These are extras: a cell that cannot be read is missing, and costs no line."""
        wanted = self._recording.options.others
        others = np.full((len(cells.lines), len(wanted)), np.nan, np.float32)
        found = self._other_numbers.parse(cells.others.values(), len(cells.lines), cells.context)
        others[:, list(map(wanted.index, cells.others))] = np.where(np.isinf(found), np.nan, found)
        return others

    def _times(self, cells: list[str]) -> Times:
        times = parse_times(cells, self._order or "dmy")
        if self._order is None and times.ordered.any():
            self._order = self._dates.of(self._path)
            self._recording.report.note(f"Dates were read {ORDERS[self._order]} (see --date-order).")
            times = parse_times(cells, self._order)
        return times

    def _readable(self, cells: Cells, values: Array, dated: Array) -> Array:
        """Turn text into missing values, and return the rows that still say something."""
        for row, column in np.argwhere((values == UNDECIDED) & dated[:, None])[:1].tolist():
            cell = list(cells.values.values())[column][row]
            raise UserError(
                f"line {cells.lines[row]}: {cell!r} may have a decimal comma "
                "or a thousands separator: save the file with decimal points"
            )
        text = (values == UNREADABLE) & dated[:, None]
        values[np.isinf(values)] = np.nan
        if cells.sensors is not None or len(cells.values) == 1:
            self._skip("PM2.5 is not a number", cells.lines[text.all(axis=1)])
            return np.asarray(~text.all(axis=1))
        names = np.array(list(cells.values), object)
        self._with_numbers.update(names[(~np.isnan(values) & dated[:, None]).any(axis=0)])
        self._with_text.update(names[text.any(axis=0)])
        known = np.array([name in self._with_numbers for name in names])
        self._skip("in part: a reading is not a number", cells.lines[text[:, known].any(axis=1)])
        return dated

    def _sensors(self, cells: Cells, keep: Array) -> Array:
        """An index for each reading; -1 on rows that name no sensor."""
        index = self._recording.index
        if cells.sensors is None:
            each = np.array([index(name) for name in cells.values], np.int16)
            return np.broadcast_to(each, (len(keep), len(each)))
        names = cells.sensors if keep.all() else [cells.sensors[at] for at in np.flatnonzero(keep).tolist()]
        distinct = {name: number for number, name in enumerate(dict.fromkeys(names))}
        table = [
            [index(name.strip() + end) if name.strip() else -1 for end in cells.values] for name in distinct
        ]
        sensors = np.full((len(keep), len(cells.values)), -1, np.int16)
        if names:
            sensors[keep] = np.array(table)[
                np.fromiter(map(distinct.__getitem__, names), np.intp, len(names))
            ]
        self._skip("no sensor name", cells.lines[keep & (sensors[:, 0] < 0)])
        return sensors

    def _offsets(self, cells: Cells, own: Times) -> Array:
        if cells.syncs is None:
            return np.full(len(own.time), clocks.NO_SYNC)
        network, clock = map(self._times, cells.syncs)
        offset = network.time - np.where(clock.valid, clock.time, own.time)
        return np.where(network.valid & (network.time >= clocks.SET_SINCE), offset, clocks.NO_SYNC)
