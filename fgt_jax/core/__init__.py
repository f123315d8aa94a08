"""The method as pure functions, each written for one mention: `jit`, `vmap` and `grad` accept them."""

import lazy_loader

# Lazy, since the decoders and the measures also run on NumPy, in less time than JAX takes to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
