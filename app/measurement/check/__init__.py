"""`rheotrap check`: whether a camera and its computer can be trusted with a measurement."""
