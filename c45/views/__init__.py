"""Models for people and other programs: text, dicts, explanations, pictures, HTML and SQL."""

import lazy_loader

# __init__.pyi lists what the models call. Each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
