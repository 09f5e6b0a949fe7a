"""The command line: argument parsing and printing only.

Commands import the API inside their bodies, so that `--help` answers at once.
"""
