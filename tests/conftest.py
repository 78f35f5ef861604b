"""Every test runs on one thread, and Hypothesis draws the same examples on every run."""

import gc
import os
import sys

import pytest
import torch
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import zonoscope.engine  # noqa: F401  (It turns onnxruntime's telemetry off before any test imports that.)

# The variables reach libraries that are loaded later, and the processes that tests start.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
torch.set_num_threads(1)
threadpool_limits(1)

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_collection_finish() -> None:
    """The libraries and the tests stay to the end, so the garbage collector need not walk through them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def own_code(monkeypatch: pytest.MonkeyPatch):
    """Calling it forgets the user's operators and domains, as a new process would. So does the test's end."""
    from zonoscope.engine.domains.catalogue import LOADED
    from zonoscope.engine.ops.registry import ORIGINS, REGISTERED

    def forget():
        for registry in (LOADED, ORIGINS, REGISTERED):
            registry.clear()

    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield forget
    forget()
