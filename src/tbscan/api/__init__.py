"""The jobs users call."""
