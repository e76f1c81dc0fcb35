import os

import pytest

pytest_plugins = ["pytester"]
collect_ignore = ["data"]  # its claim files are read, not checked

# Tests run side by side in processes, where threads would only compete.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEMMACHECK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
