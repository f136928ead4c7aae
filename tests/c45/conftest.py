from pathlib import Path

import numpy as np
import pandas as pd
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


@pytest.fixture(scope="session")
def odd_text():
    """A model whose name, levels and classes are all punctuation, with its rows and labels."""
    X = pd.DataFrame({'size: "cm", net|x': np.repeat(["a,b", "it's", "p|q.", "é:\\"], 4)})
    y = np.repeat(["<b>&amp;", "'); --", "$x$ {y}", "\\N"], 4)
    return C45Classifier().fit(X, y), X, y
