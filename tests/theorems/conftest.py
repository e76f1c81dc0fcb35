import copy

import pytest

from verify.run.options import Options
from verify.run.pipeline import Inquiry


@pytest.fixture
def simulated():
    """What the simulators alone show of a claim, at the first of its own points if it has any."""

    def shown(claim):
        claim = copy.copy(claim)
        claim.at = claim.at[:1]
        inquiry = Inquiry(claim, Options())
        inquiry._simulate()
        return {evidence.shows for evidence in inquiry.evidence.values()}

    return shown
