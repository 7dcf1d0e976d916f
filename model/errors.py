"""The one exception that users are meant to see."""


class GsppedError(Exception):
    """Something the user can mend. The message names the cause in one line."""
