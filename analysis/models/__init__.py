"""The fluid models that a fit chooses among. To add one, write a `FluidModel` and list it in `catalogue.py`."""
