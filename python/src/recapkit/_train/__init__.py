"""What `recapkit memento train` and `recapkit drama train` run. None of it is public."""
