import os
from pathlib import Path

import pytest
from hypothesis import settings

from mlsopt.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and tables, which are not part of the project."""
    if not os.environ.get("MLSOPT_DATA"):
        pytest.skip("MLSOPT_DATA is not set")
    return Path(os.environ["MLSOPT_DATA"])


@pytest.fixture
def run(capsys):
    """Run a command; return its exit code, standard output and standard error."""
    return lambda *arguments: (main([str(each) for each in arguments]), *capsys.readouterr())


@pytest.fixture
def file(tmp_path):
    def write(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
