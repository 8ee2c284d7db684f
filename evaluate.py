"""`python evaluate.py ...` is `sim-dst evaluate ...`."""

import sys

from modeling_sim.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
