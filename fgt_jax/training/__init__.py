"""Training: the optimizer, the step and the loop. The public names are listed in `__init__.pyi`."""

import lazy_loader

# Lazy, so that a worker that makes features loads no JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
