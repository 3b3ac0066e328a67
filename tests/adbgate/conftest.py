from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from fakes import served

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """`fakes.served`, until the test ends."""
    with ExitStack() as benches:
        yield lambda *profiles, **options: benches.enter_context(served(*profiles, **options))
