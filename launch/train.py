"""`fgt train` as a script, with the same absl flags: `python launch/train.py --help`."""

import sys

from fgt_jax.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
