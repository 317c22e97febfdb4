"""Exceptions of the model store."""


class ModelError(Exception):
    """A model is unavailable. The message is user-facing and names the cause."""


class RefusedError(ModelError):
    """The hub refused the request, so a retry will not help."""


class UnreachableError(ModelError):
    """The hub did not respond, or stopped responding."""
