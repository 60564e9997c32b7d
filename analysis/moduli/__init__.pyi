from .bands import Band as Band
from .bands import Moduli as Moduli
from .fluid_curves import FluidCurves as FluidCurves
from .transform import moduli as moduli
from .transform import warm_up as warm_up
