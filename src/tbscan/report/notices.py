"""What every page and every DICOM result says about its limits."""

RESEARCH_ONLY = "tbscan is research software, not a certified medical device."
LOW_SCORE = "A low score does not rule out tuberculosis."
