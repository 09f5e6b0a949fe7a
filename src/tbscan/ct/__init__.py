"""From a CT volume to measurements."""
