import pytest
from search.seeded import SEEDS, repeatable


@pytest.fixture(scope="module", autouse=True)
def counted_limits():
    with repeatable():
        yield


@pytest.fixture(autouse=True)
def seeded():
    """Whichever tests ran before."""
    SEEDS.seed(1)
