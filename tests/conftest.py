import json
import os
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]
# The claim files of the first are read, not checked, and the second is a command.
collect_ignore = ["data", "reference/__main__.py"]

# Tests run side by side in processes, where threads would only compete.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEMMACHECK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def released_results():
    """The results of the recorded report of format 1, upgraded. They were chosen to use many rules."""
    from verify.run.upgrade import upgraded

    report = json.loads((Path(__file__).parent / "data/released/format-1/report.json").read_bytes())
    return [upgraded(result) for result in report["results"]]
