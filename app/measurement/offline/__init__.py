"""Files in, analyses out. Every call blocks, and is cancelled by raising from its `progress` callback."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
