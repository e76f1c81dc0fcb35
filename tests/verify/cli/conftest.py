import subprocess
import sys

import pytest


@pytest.fixture
def lemmacheck(tmp_path):
    """Runs the command in an empty folder."""

    def run(*arguments):
        command = [sys.executable, "-m", "verify", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run
