"""Feature sets: one file a descriptor, listed in `registry`."""
