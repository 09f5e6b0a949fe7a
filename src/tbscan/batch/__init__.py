"""Many inputs on worker processes, here or on a Dask cluster, and the files their rows go to."""

from tbscan.batch.results import ResultFile, read_rows
from tbscan.batch.run import run_batch

__all__ = ["ResultFile", "read_rows", "run_batch"]
