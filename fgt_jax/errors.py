"""The one exception that users are meant to see."""


class FgtError(ValueError):
    """A fault in the user's data, settings or model. The message gives the place, the cause and the fix."""
