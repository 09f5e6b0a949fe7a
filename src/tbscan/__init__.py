"""Tuberculosis screening on chest X-rays and severity measurement on CT.

The jobs users call are in `tbscan.api`.
"""

__version__ = "0.1.0"
