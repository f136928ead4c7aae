"""From a dataset and options to a model: one fit, a path, or cross-validation.

All three ask a `Fitter` for solutions, and `choice` says which kind of fitter suits the data.
"""
