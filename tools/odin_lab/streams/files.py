"""A labelled CSV file as a stream."""

from pathlib import Path

import numpy as np

from agent.core import MAX_CLASSES
from agent.errors import UserError
from agent.files import headings
from agent.files.model import SECOND, Array
from agent.files.times import parse_times, time_kind
from odin_lab.display import warn
from odin_lab.sheet import Sheet, read_sheet
from odin_lab.streams.model import Stream

DATED = ("zoned", "datetime", "date")
LABELS = ("class", "label", "target")
MANY = 50  # different words in a column


def read_stream(
    path: Path, context: str | None = None, time: str | None = None, label: str | None = None
) -> Stream:
    """Every column but the label, context and time is a feature. Those with words in them are categories."""
    sheet = read_sheet(path)
    context_at, time_at = (None if name is None else sheet.require(name) for name in (context, time))
    others = [at for at in range(len(sheet.header)) if at not in (context_at, time_at)] or [0]
    label_at = _last(sheet, others) if label is None else sheet.require(label)
    # R and pandas number the rows, unheaded.
    features = [at for at in others if at != label_at and (at or sheet.header[at])]
    columns = {at: column for at in features if (column := _feature(sheet, at))}
    if not (features := list(columns)):
        raise UserError(f"{path}: a stream needs a feature beside its label")
    labels, classes = _codes(sheet, label_at)
    if not 1 <= len(classes) <= MAX_CLASSES:
        raise UserError(
            f"{path}: the label, {sheet.header[label_at]!r}, must have 1 to {MAX_CLASSES} different values, "
            f"but has {len(classes):,}; --label names another column"
        )
    values = np.column_stack([numbers for numbers, _ in columns.values()])
    categorical = [position for position, (_, coded) in enumerate(columns.values()) if coded]
    names = [sheet.header[at] for at in features]
    names = names if len(set(names)) == len(names) else [f"{at + 1} {sheet.header[at]}" for at in features]
    concepts = None if context_at is None else _codes(sheet, context_at)[0]
    times = None if time_at is None else _times(sheet, time_at)
    return Stream(names, values, labels, classes, tuple(categorical), concepts, times=times)


def _last(sheet: Sheet, columns: list[int]) -> int:
    """The label is the last column, unless the headings say otherwise: "class" may also be a feature."""
    headed = [at for at in columns if headings.key(sheet.header[at]) in LABELS]
    if headed and headed[-1] != columns[-1]:
        raise UserError(
            f"{sheet.path}: the label may be {sheet.header[headed[0]]!r} or the last column, "
            f"{sheet.header[columns[-1]]!r}: say which with --label"
        )
    return columns[-1]


def _feature(sheet: Sheet, at: int) -> tuple[Array, bool] | None:
    """Its values, and whether they are codes of categories. None for dates and ids, which teach nothing."""
    if (numbers := sheet.numbers(at)) is not None:
        return numbers, False
    codes, names = sheet.categories(at)
    if len(names) > max(MANY, 0.9 * len(codes)):
        warn(f"{sheet.path}: {sheet.header[at]!r} is left out, as nearly every row has other text in it")
        return None
    return np.where(codes < 0, np.nan, codes), True


def _times(sheet: Sheet, at: int) -> Array:
    """Dates with the year first, as seconds; or plain numbers."""
    parsed = parse_times(sheet.columns[at])
    dated = parsed.valid & ~parsed.ordered
    if dated.any() and time_kind(sheet.columns[at][dated.argmax()]) in DATED:
        return np.where(dated, parsed.time / SECOND, np.nan)
    if (numbers := sheet.numbers(at)) is None:
        raise UserError(
            f"{sheet.path}: {sheet.header[at]!r} must hold numbers, or times such as 2024-07-31 18:00"
        )
    return numbers


def _codes(sheet: Sheet, at: int) -> tuple[Array, list[str]]:
    """As `Sheet.categories`, but 1 and 1.0 are the same."""
    codes, names = sheet.categories(at)
    try:
        values = [float(name.replace(",", ".")) for name in names]
    except ValueError:
        return codes, names
    merged = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return np.array([*map(merged.get, values), -1], np.int32)[codes], [f"{value:g}" for value in merged]
