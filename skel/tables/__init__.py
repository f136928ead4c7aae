"""Files and frames as typed columns with a schema. numpy and pandas load on first use."""

import lazy_loader

# __init__.pyi lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
