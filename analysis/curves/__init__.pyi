from .correlator import Correlator as Correlator
from .correlator import curves_of as curves_of
from .correlator import warm_up as warm_up
from .curve import Curve as Curve
from .curve import Curves as Curves
