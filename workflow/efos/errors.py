"""The error that users see."""


class EfosError(Exception):
    """A fault that the user can mend. The message names the cause and the next step."""
