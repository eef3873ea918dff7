"""Memento training: SFT stages 1 and 2, the control run without mementos, and RL with CISPO."""
