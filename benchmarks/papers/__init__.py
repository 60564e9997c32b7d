"""The simulations of the two papers that rheotrap implements, run through its own functions."""
