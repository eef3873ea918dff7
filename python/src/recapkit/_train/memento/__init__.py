"""Stages 1 and 2, the control, and CISPO."""
