"""Samples that change while they are measured: viscosity against time, and a test for changes."""

from ..changes import Change
from .monitor import ViscosityMonitor, follow_viscosity
from .timeline import Timeline

__all__ = ["Change", "Timeline", "ViscosityMonitor", "follow_viscosity"]
