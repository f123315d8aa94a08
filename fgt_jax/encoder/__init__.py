"""Text encoders: one more source for a mention's embedding. They need the extra `encoder`."""

from fgt_jax.errors import needing_extra

with needing_extra("encoder"):
    from fgt_jax.encoder.encoding import Encoder
    from fgt_jax.encoder.shape import Shape

__all__ = ["Encoder", "Shape"]
