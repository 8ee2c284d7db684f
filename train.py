"""`accelerate launch train.py ...` is `sim-dst train ...`."""

import sys

from modeling_sim.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
