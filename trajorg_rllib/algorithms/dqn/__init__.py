"""Turley's DQN, for any arena with discrete actions."""
