"""skelmine's entrants: the whole call, with default settings."""

import sys

import timing
from logistic_goal import Answer
from rows import Fit

import lasso


def single(data, alphas):
    (alpha,) = alphas
    grouped = data.groups is not None
    model = lasso.GroupLasso(alpha, groups=data.groups) if grouped else lasso.Lasso(alpha)
    model.fit(data.X, data.y)
    return [Fit(alpha, model.coef_, model.intercept_)]


def path(data, alphas):
    found = lasso.path(lasso.Lasso(), data.X, data.y, alphas)
    return list(map(Fit, found.alphas, found.coefs, found.intercepts))


def cv(data, alphas):
    model = lasso.LassoCV(alphas=alphas).fit(data.X, data.y)
    return [Fit(model.alpha_, model.coef_, model.intercept_)]


def logistic(data, goal):
    model = lasso.LogisticRegression(
        l1_ratio=float(goal.l1),
        fit_intercept=goal.intercept,
        multi_class="ovr" if goal.ovr else "multinomial",
    )
    return Answer(goal, model.fit(data.X, data.y).coef_, model.intercept_)


if __name__ == "__main__":
    timing.main(sys.modules[__name__], lambda row: [row.ours])
