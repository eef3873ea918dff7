"""Samples RL rollouts with vLLM, and checks them against the trainer."""
