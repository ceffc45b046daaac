"""The files that secure a link, to a hub or to a broker: secrets, and the authority to trust."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import UserError

if TYPE_CHECKING:
    import ssl


def keep_private(path: Path) -> None:
    """A secret that was copied into place by hand is often readable by all."""
    with suppress(OSError):
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)


def tls_context(directory: Path, ca_file: str) -> "ssl.SSLContext":
    """Without `ca_file` it trusts the system's authorities."""
    import ssl  # it takes 5 MB, which a plain link is spared

    authority = directory / ca_file if ca_file else None
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise UserError(f"ca_file {authority} is not a readable PEM certificate: {error.strerror}") from None
