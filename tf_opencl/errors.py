"""The exceptions of the Python layer."""


class UnavailableError(RuntimeError):
    """There can be no OpenCL device here. The message gives the cause and the remedy."""
