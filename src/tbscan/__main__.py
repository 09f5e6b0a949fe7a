"""`python -m tbscan`."""

from tbscan.cli import main

main()
