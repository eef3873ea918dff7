"""Trains a model to replace each block of its reasoning with a summary (a memento), by SFT and by RL with CISPO."""
