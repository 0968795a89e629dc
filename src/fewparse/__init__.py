"""Constituency parsers from a handful of trees and some plain text.

`__init__.pyi` lists the public names. Each loads on first use, so reading, scoring and drawing
trees never waits for torch.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
