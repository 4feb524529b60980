import csv
import io
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import fairwarp

COMMAND = Path(sysconfig.get_path("scripts"), "fairwarp")


@pytest.fixture(scope="session")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    return fairwarp.generate(folder, swf=True, nodes=32, users=6, jobs=400, days=3, offered_load=1)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return fairwarp.generate(tmp_path_factory.mktemp("site"), nodes=16, users=8, jobs=300, days=2)


@pytest.fixture(scope="session")
def command():
    def run(*arguments, status=0):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def assert_is_csv():
    def check(table, text):
        header, *rows = csv.reader(io.StringIO(text))
        assert list(table) == header
        for name, cells in zip(header, zip(*rows, strict=True), strict=True):
            if table[name].dtype == object:
                assert [each or "" for each in table[name]] == list(cells), name
            else:
                expected = [float(cell or "nan") for cell in cells]
                np.testing.assert_allclose(table[name], expected, 1e-6, 1e-6, err_msg=name)

    return check
