"""The one MPI call that a job needs: its ranks tell each other where they will listen.

It goes straight to the library that comes with mpirun, so there is nothing to install or compile.
"""

import ctypes

LIBRARY = "libmpi.so.40"  # Open MPI 3 to 5.
TEXT_BYTES = 320  # Room for any host name and port.


def all_gather(text: str, ranks: int) -> list[str]:
    """Every rank's `text`. Starts and ends MPI, unless the program has started it already."""
    mpi = _load()
    is_running, has_ended = ctypes.c_int(), ctypes.c_int()
    mpi.MPI_Initialized(ctypes.byref(is_running))
    mpi.MPI_Finalized(ctypes.byref(has_ended))
    if has_ended:
        raise RuntimeError("MPI can't start twice. Create only one strategy in each process.")
    if not is_running:
        mpi.MPI_Init(None, None)
    # MPI's default error handler reports a failure and ends the job.
    world, char = (
        ctypes.byref(ctypes.c_char.in_dll(mpi, name))
        for name in ("ompi_mpi_comm_world", "ompi_mpi_char")
    )
    own = ctypes.create_string_buffer(text.encode(), TEXT_BYTES)
    texts = (ctypes.c_char * TEXT_BYTES * ranks)()
    mpi.MPI_Allgather(own, TEXT_BYTES, char, texts, TEXT_BYTES, char, world)
    # Now, not at exit: there a rank that has failed would wait for ranks that are waiting for it.
    if not is_running:
        mpi.MPI_Finalize()
    return [entry.value.decode() for entry in texts]


def _load() -> ctypes.CDLL:
    try:
        # Open MPI's own plug-ins look for its symbols among the global ones.
        return ctypes.CDLL(LIBRARY, ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise RuntimeError(
            f"This job was started by Open MPI, but its library doesn't load ({error}). Add its "
            "folder to LD_LIBRARY_PATH, or describe the job in TF_CONFIG."
        ) from error
