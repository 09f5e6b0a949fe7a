"""From a scan's features to its severity: 1 is critical and 5 very good; 1 to 3 is HIGH."""
