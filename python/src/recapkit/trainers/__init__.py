"""Add-ons that other trainers need to train on the output of `recapkit memento export` and `recapkit drama export`."""
