"""Selection, classification and statistics, on arrays only."""
