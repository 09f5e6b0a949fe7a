"""The whole experiment of Win et al. 2020, measured without leakage."""

from tbscan.api.study.run import study

__all__ = ["study"]
