"""The error that the command line shows as a plain message."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""
