"""`fgt predict` as a script, with the same absl flags: `python launch/predict.py --help`."""

import sys

from fgt_jax.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["predict", *sys.argv[1:]]))
