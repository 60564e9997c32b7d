"""Training the network on simulated traces. Only `optimise` and `run` need PyTorch."""
