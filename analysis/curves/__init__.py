"""Curves that need no model: the MSD, the ACF, the spectrum and the Allan deviation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
