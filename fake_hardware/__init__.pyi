from .effects import Effects as Effects
from .effects import Line as Line
from .motion import BeadMotion as BeadMotion
from .motion import simulate as simulate
