from .camera import SimulatedCamera as SimulatedCamera
from .camera import film as film
from .effects import Effects as Effects
from .effects import Line as Line
from .motion import BeadMotion as BeadMotion
from .motion import simulate as simulate
from .simulation import Fault as Fault
from .simulation import Simulation as Simulation
