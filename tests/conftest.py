import pytest
from hypothesis import HealthCheck, settings

from support import FIELD

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def field():
    """The folder of real measurements, which is not part of the repository."""
    if not FIELD.is_dir():
        pytest.skip(f"no field data at {FIELD}")
    return FIELD
