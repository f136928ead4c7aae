"""Quinlan's C4.5, grown in parallel. scikit-learn and numba load on first use."""

import lazy_loader

# __init__.pyi lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
