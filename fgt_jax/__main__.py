"""`python -m fgt_jax` is the `fgt` command."""

import sys

from fgt_jax.cli.main import main

sys.exit(main())
