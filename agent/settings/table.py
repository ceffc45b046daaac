"""Checked access to one table of a TOML file. Every error names the key."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NoReturn

from agent.errors import UserError
from agent.words import suggestion

LONGEST_TEXT = 200
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Table:
    def __init__(
        self, values: dict[str, Any], where: str, keys: Collection[str], outer: Collection[str] = ()
    ) -> None:
        self.values = values
        self.where = where
        self.keys = keys
        for key in values:
            if key in outer:
                self.fail(key, "belongs at the top of the file, above the first [heading]")
            if key not in keys:
                self.fail(ascii(key[:40])[1:-1], f"is not a setting here; {suggestion(key[:40], keys)}")

    def fail(self, key: str, problem: str) -> NoReturn:
        raise UserError(f"{self.where}{key} {problem}")

    def refuse(self, key: str, expected: str) -> NoReturn:
        if key not in self.values:
            self.fail(key, f"is missing; it must be {expected}")
        self.fail(key, f"must be {expected}, not {self.values[key]!r:.60}")

    def whole(self, key: str, lowest: int, highest: int, default: int | None = None) -> int:
        value: Any = self.values.get(key, default)
        if type(value) not in (int, float) or not lowest <= value <= highest or value % 1:
            self.refuse(key, f"a whole number from {lowest} to {highest}")
        return int(value)

    def number(self, key: str, lowest: float, highest: float, default: float | None = None) -> float:
        value: Any = self.values.get(key, default)
        if type(value) not in (int, float) or not lowest <= value <= highest:
            self.refuse(key, f"a number from {lowest} to {highest}")
        return float(value)

    def text(self, key: str, default: str | None = None) -> str:
        if key not in self.values and default is not None:
            return default
        value = self.values.get(key)
        if not (
            isinstance(value, str) and 0 < len(value.strip()) <= LONGEST_TEXT and not CONTROL.search(value)
        ):
            self.refuse(key, f"text in quotes, of 1 to {LONGEST_TEXT} printable characters")
        return value.strip()

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.text(key, default).lower()
        if value not in choices:
            self.fail(key, f"cannot be {value!r}; {suggestion(value, choices)}")
        return value

    def boolean(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.refuse(key, "true or false, without quotes")
        return value

    def table(self, key: str, keys: Collection[str]) -> "Table":
        values = self.values.get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, "a table of keys and values")
        return Table(values, f"{self.where}{key}.", keys, self.keys)

    def tables(self, key: str, keys: Collection[str], most: int) -> Iterator["Table"]:
        entries = self.values.get(key, [])
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            self.fail(key, f"must be written [[{key}]], in double brackets, once for each entry")
        if len(entries) > most:
            self.fail(key, f"has {len(entries)} entries; the limit is {most}")
        for number, entry in enumerate(entries, 1):
            yield Table(entry, f"{self.where}[[{key}]] number {number}: ", keys, self.keys)
