"""The viscosity of a Newtonian fluid from a convolutional network, run with NumPy alone."""

from .estimator import fit_network
from .layers import WINDOWS
from .trained import load_networks
from .windows import predict_windows

__all__ = ["WINDOWS", "fit_network", "load_networks", "predict_windows"]
