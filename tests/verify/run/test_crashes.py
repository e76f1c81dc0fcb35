"""A worker that crashes costs its claim one more try."""

import os
import signal

import pytest

from verify import Claim, check
from verify.math import measured


@pytest.mark.parametrize(("crashes", "verdict"), [(1, "supported"), (2, "inconclusive")])
def test_a_crash_is_retried_once(crashes, verdict, tmp_path):
    def simulator(lab):
        if (earlier := len(list(tmp_path.iterdir()))) < crashes:
            (tmp_path / str(earlier)).touch()
            os.kill(os.getpid(), signal.SIGSEGV)
        return 1

    assert check(Claim("c", show=measured("m", measure=simulator) > 0)).verdict == verdict
