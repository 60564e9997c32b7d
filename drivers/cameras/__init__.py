"""Basler and GenTL cameras: one GenICam camera on top of two thin SDK adapters."""
