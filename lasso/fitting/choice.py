"""Which fitter serves a dataset."""

from __future__ import annotations

import math

from lasso.fitting.by_gram import GramFitter, suits_gram
from lasso.fitting.by_solver import SolverFitter
from lasso.fitting.fitter import Fitter
from lasso.inputs.dataset import Dataset
from lasso.options import Options

_NEWTON = ("auto", "newton-cg")


def fitter_for(data: Dataset, options: Options, n_solves: int = 1) -> Fitter:
    """Set up the quickest fitter that the options allow, for `n_solves` alphas."""
    if data.target.levels:
        return _logistic_fitter(data, options, n_solves)
    if options.solver == "newton-cg":
        raise ValueError('the solver "newton-cg" is for logistic models')
    if data.moments or suits_gram(data, options, n_solves):
        return GramFitter(data, options)
    return SolverFitter.of(data, options)


def _logistic_fitter(data: Dataset, options: Options, n_solves: int) -> Fitter:
    from lasso.logistic.fitter import NewtonFitter, OneVsRest

    is_ridge = options.l1_ratio == 0 and options.penalty != "sparse-group" and not options.positive
    (n, p), n_classes = data.design.shape, len(data.target.levels)
    is_tall = n >= 2 * p and p <= math.isqrt(data.design.largest_gram * 200)
    has_rows = data.design.in_memory or data.design.source.in_rows
    can_newton = options.solver in _NEWTON and has_rows
    if n_classes > 2 and options.multi_class == "ovr":
        # One pass serves all the classes, unless each has a Hessian or a working set of its own.
        if not (can_newton and is_ridge and not is_tall):
            return OneVsRest(data, options, n_solves)
    elif n_classes > 2 and options.solver not in _NEWTON:
        raise ValueError(
            f'the solver "{options.solver}" takes two classes at a time: choose "auto", '
            '"newton-cg" or one-vs-rest'
        )
    # Only Newton's method can tell separation, which needs coefficients without a penalty.
    if n_classes > 2 or options.solver == "newton-cg" or options.tries_no_penalty:
        if not has_rows:
            raise _needs_rows(data, options)
        return NewtonFitter(data, options)
    enough_rows = 2 * p if data.design.source.is_sparse else p
    has_many_rows = n >= enough_rows and n_solves == 1 and options.penalty == "elastic-net"
    if can_newton and (is_ridge or is_tall or has_many_rows or options.penalty_weights is not None):
        return NewtonFitter(data, options)
    return SolverFitter.of(data, options)


def _needs_rows(data: Dataset, options: Options) -> ValueError:
    if len(data.target.levels) > 2 and options.multi_class == "multinomial":
        what, cure = "a multinomial fit", 'multi_class="ovr"'
    elif options.solver == "newton-cg":
        what, cure = 'the solver "newton-cg"', 'solver="auto"'
    else:
        what, cure = "a logistic fit with no penalty", "a finite C"
    return ValueError(f"{what} needs whole rows, but X is in blocks of columns; choose {cure}")
