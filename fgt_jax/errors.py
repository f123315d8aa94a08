"""The one exception that users are meant to see."""

import contextlib
from collections.abc import Iterator


class FgtError(ValueError):
    """A fault in the user's data, settings or model. The message gives the place, the cause and the fix."""


@contextlib.contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Round the import of what an extra installs."""
    try:
        yield
    except ImportError as error:
        raise FgtError(
            f"This needs {error.name}. Install fgt-jax again with the extra [{extra}]: "
            f"pip install '.[{extra}]', where . is the clone or the wheel."
        ) from None
