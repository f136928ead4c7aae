"""What a user of scikit-learn would write for our commands: `peer_command.py JOB DATA [MODEL]`."""

import pickle
import sys
from pathlib import Path

import pandas as pd

from benchmarks.race import CORES


def tree(X, y):
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
    X = codes(X)
    print(model.fit(X, y).score(X, y))
    return model


def folds(X, y):
    from joblib import parallel_config
    from sklearn.model_selection import cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
    with parallel_config("threading"):  # processes would each import scikit-learn
        print(cross_val_score(model, codes(X), y, cv=10, n_jobs=CORES).mean())


def lasso_cv(X, y):
    from sklearn.linear_model import LassoCV

    model = LassoCV(tol=5e-7, n_jobs=CORES).fit(terms(X), y)
    print(model.coef_)
    return model


def path(X, y):
    from sklearn.linear_model import lasso_path

    print(lasso_path(terms(X), y - y.mean(), tol=5e-7)[1])


def logistic(X, y):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=1 / (0.001 * len(y)), solver="newton-cholesky")
    print(model.fit(terms(X), y).coef_)


def codes(X):
    return X.apply(lambda c: c.astype("category").cat.codes if c.dtype == "str" else c)


def terms(X):
    values = pd.get_dummies(X).to_numpy(float)
    return (values - values.mean(axis=0)) / values.std(axis=0)


if __name__ == "__main__":
    job, data, *saved = sys.argv[1:]
    table = pd.read_csv(data)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    if job.startswith("predict"):
        model = pickle.loads(Path(*saved).read_bytes())
        predictions = model.predict(codes(X) if job == "predict_tree" else terms(X))
        pd.Series(predictions, name="prediction").to_csv(sys.stdout, index=False)
    else:
        model = globals()[job](X, y)
        for file in saved:
            Path(file).write_bytes(pickle.dumps(model))
