"""Runs Python in a process of its own, for what can happen only once in a process."""

import os
import subprocess
import sys


def run_python(code, *, status=0, timeout=300, **environment):
    """Runs `code` with these environment variables added, and checks its exit status."""
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
