import os

import pytest


@pytest.fixture
def slurm():
    """Only ever the throwaway Slurm: a test must not queue jobs on a real cluster."""
    if not os.environ.get("EFOS_TEST_SLURM"):
        pytest.skip("needs the throwaway Slurm: .ci/slurm .venv/bin/pytest -m cluster")
