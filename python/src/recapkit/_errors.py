class RecapkitError(RuntimeError):
    """The server cannot be started or reached, or refuses the request. The message gives the cause and the remedy."""
