"""Trains and exports networks. Needs the `train` extra."""
