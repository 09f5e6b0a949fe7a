"""From a chest film to a score."""
