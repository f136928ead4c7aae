"""skelmine's entrants: the whole call, with default settings."""

import lasso
from benchmarks.linear.checks import Answer, Fit


def single(data, alphas):
    (alpha,) = alphas
    if data.groups is not None:
        model = lasso.GroupLasso(alpha, groups=data.groups)
    elif data.l1_ratio < 1:
        model = lasso.ElasticNet(alpha, l1_ratio=data.l1_ratio)
    else:
        model = lasso.Lasso(alpha)
    model.fit(data.X, data.y, data.weights)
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
