"""The error that the command line shows as a plain message, with exit status 2."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause in a line or two."""
