"""These libraries need an environment of their own, which `scripts/test_libraries` makes."""

from importlib.util import find_spec

import pytest


def marks_for(*modules):
    absent = [name for name in modules if not find_spec(name)]
    return [pytest.mark.slow, pytest.mark.skipif(bool(absent), reason=f"needs {', '.join(absent)}")]
