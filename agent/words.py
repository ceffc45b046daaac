"""Numbers, times and users' text as they are put in messages."""

from collections.abc import Collection
from datetime import UTC, datetime


def printable(text: str) -> str:
    """Names and messages come from files and from other machines, and must not steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def suggestion(word: str, known: Collection[str]) -> str:
    import difflib  # only a mistake pays for it

    close = difflib.get_close_matches(word.lower(), known, 1)
    return f"did you mean {close[0]}?" if close else f"expected one of: {', '.join(known)}"
