"""The scikit-learn estimators: thin adapters over `c45.training` and `c45.models`."""
