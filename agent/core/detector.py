"""The interface of a drift detector."""

from agent.core.checkpoint import Transfer


class Detector:
    """Watches a stream of losses. This one never signals; subclass it to bring your own."""

    def update(self, loss: int) -> bool:
        """Take the next loss, from 0 to 255. True when losses have risen; a fall is not a drift."""
        return False

    def reset(self) -> None:
        """Forget the stream so far."""

    def transfer(self, io: Transfer) -> None:
        """Pass the state through `io`, for checkpoints."""
