"""Logistic regression: Newton's method as map and reduce over blocks of rows."""
