"""What the store remembers about uploading. `status` shows it."""

from typing import Any

from agent.store import Store

BLANK = {
    "last_receipt": None,  # when one last came, by either route
    "problem": None,  # why the last sync failed
    "models_problem": None,  # why the last snapshot did not go
    "models_sent": 0,  # the time of the last step in that snapshot
    "models_next": 0,  # the next goes once a step with this time is stored
}


def read(store: Store) -> dict[str, Any]:
    return {**BLANK, **store.get("upload", {})}


def summary(store: Store) -> dict[str, Any]:
    known = read(store)
    return {"last_receipt": known["last_receipt"], "problem": known["problem"] or known["models_problem"]}


def update(store: Store, **fields: object) -> None:
    """Writes nothing if nothing changes, so that weeks of the same failure do not wear the card."""
    if not fields.items() <= read(store).items():
        with store.transaction():
            store.set("upload", read(store) | fields)
