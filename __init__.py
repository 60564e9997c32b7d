"""Microrheology with optical tweezers: from a camera, a video or a table to viscosity, with honest intervals.

    import rheotrap as rt

    result = rt.analyze("run.csv", radius=1e-6, temperature="22C")
    result.parameters["viscosity"].value

The functions are the commands, and take the commands' options: as numbers in SI units, or as text with a unit.
"""

import logging

import lazy_loader

logging.getLogger(__name__).addHandler(logging.NullHandler())  # the commands and the window add a file

# The public names are listed in __init__.pyi and load on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
