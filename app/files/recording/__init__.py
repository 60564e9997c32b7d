"""Recordings: journals while a measurement runs, and one HDF5 file afterwards. See docs/recording-format.md."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
