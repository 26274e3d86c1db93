"""Runs commands inside the test's own process."""

import json

import pytest

from tf_opencl import cli


@pytest.fixture
def command(capsys):
    """Runs `tf-opencl` and returns what it printed: parsed with --json, the error on failure."""

    def run(*arguments, status=0):
        assert cli.main(list(map(str, arguments))) == status, capsys.readouterr()
        output = capsys.readouterr()
        if "--json" in arguments:
            return json.loads(output.out)
        return output.err if status else output.out

    return run
