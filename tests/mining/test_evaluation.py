import numpy as np
import pytest
from sklearn import metrics as peer
from sklearn.model_selection import KFold

from skel.mining import metrics
from skel.mining.folds import folds


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    actual, predicted = rng.integers(0, 20, (2, 2000), dtype=np.int8)
    weights = rng.random(2000)
    confusion = metrics.confusion_matrix(actual, predicted, 20, weights)
    assert confusion == pytest.approx(
        peer.confusion_matrix(actual, predicted, sample_weight=weights)
    )
    np.testing.assert_allclose(
        metrics.precision_and_recall(confusion),
        peer.precision_recall_fscore_support(actual, predicted, sample_weight=weights)[:2],
    )
    assert metrics.r_squared(actual, predicted, weights) == pytest.approx(
        peer.r2_score(actual, predicted, sample_weight=weights)
    )


def test_plain_folds_are_scikit_learns():
    np.testing.assert_equal(folds(23, 5), list(KFold(5).split(np.zeros(23))))


def test_stratified_folds_spread_each_class():
    classes = np.repeat([2, 0, 1], [50, 7, 3])
    tests = [test for _, test in folds(60, 5, classes=classes, seed=1)]
    assert sorted(np.concatenate(tests)) == list(range(60))
    counts = np.array([np.bincount(classes[test], minlength=3) for test in tests])
    assert np.ptp(counts, axis=0).tolist() == [1, 1, 0]
    assert tests[0].tolist() != folds(60, 5, classes=classes, seed=2)[0][1].tolist()
