"""The controls for the six steps of a day at the rig."""
