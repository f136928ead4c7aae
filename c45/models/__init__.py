"""Fitted models: how they classify tables, and their files. Free of scikit-learn."""
