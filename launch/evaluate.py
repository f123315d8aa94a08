"""`fgt evaluate` as a script, with the same absl flags: `python launch/evaluate.py --help`."""

import sys

from fgt_jax.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
