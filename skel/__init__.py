"""Algorithmic skeletons on threads and on Dask. Each name loads on first use.

>>> from skel import farm, pipe
>>> pipe(farm(abs), str).run([-3, 1, -2])
['3', '1', '2']
"""

import lazy_loader

__version__ = "0.1.0"

# __init__.pyi lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
