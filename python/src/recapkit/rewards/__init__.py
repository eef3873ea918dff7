"""Reward adapters, one module per RL trainer."""
