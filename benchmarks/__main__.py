"""Times everything beside its baseline: `TBSCAN_DATA=... python -m benchmarks [GROUP...]`."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.cases import GROUPS
from benchmarks.measure import HEADER
from tbscan.api.weights import fetch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", help=f"Default: all of {', '.join(GROUPS)}.")
chosen = parser.parse_args().groups or list(GROUPS)
if not os.environ.get("TBSCAN_DATA") or not set(chosen) <= set(GROUPS):
    parser.error(f"set TBSCAN_DATA, and choose from {', '.join(GROUPS)}")

fetch()
print(HEADER)
for name in chosen:
    with tempfile.TemporaryDirectory() as scratch:
        for line in GROUPS[name](Path(os.environ["TBSCAN_DATA"]), Path(scratch)):
            print(line, flush=True)
