"""The exceptions of the Python layer."""


class UnavailableError(RuntimeError):
    """There can be no OpenCL device here. The message gives the cause and the remedy."""


class FallbackError(RuntimeError):
    """An op ran off the device inside `fallbacks(strict=True)`."""


class InputError(ValueError):
    """A file that the user named is missing or can't be used. The message names the cause."""
