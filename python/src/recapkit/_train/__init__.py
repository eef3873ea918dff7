"""The private code that `recapkit memento train` and `recapkit drama train` launch. "The CLI" is that Node process."""
