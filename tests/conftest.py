import numpy as np
import pytest
from hypothesis import settings

from gspped.model.synthetic.shapes import demo_examples
from gspped.model.trained import Options
from gspped.model.training.train import train

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo_model():
    return train(demo_examples())


@pytest.fixture(scope="session")
def lenient_model():
    """Its check lets damaged parts pass, so there is something for it to learn online."""
    return train(demo_examples(), Options(tolerance=20))


@pytest.fixture
def random():
    """A generator for each test, so that its stimuli do not depend on the tests before it."""
    return np.random.default_rng(0)
