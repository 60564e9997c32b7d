"""Curves that need no model (MSD, ACF, spectrum, Allan deviation, moduli), and the conventional fits to them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
