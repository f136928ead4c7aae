from pathlib import Path

import numpy as np
import pytest

import skel
from c45 import C45Classifier


@pytest.fixture(scope="session")
def adult_folder():
    return Path(__file__).parents[2] / "data" / "adult"


@pytest.fixture(scope="session")
def adult(adult_folder):
    """X and y for training, then X and y for testing."""
    frames = [skel.read_table(adult_folder / f"adult.{part}") for part in ("data", "test")]
    return [part for frame in frames for part in (frame.drop(columns="class"), frame["class"])]


@pytest.fixture(scope="session")
def chain():
    """A tree 2,499 tests deep, with its rows and labels: each test can peel off only one value."""
    x = np.arange(2500)
    X, y = x.reshape(-1, 1), x % 2
    return C45Classifier().fit(X, y, sample_weight=np.full(len(x), 100)), X, y
