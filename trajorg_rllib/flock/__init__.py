"""A flock that sees only silhouettes, trained by DQN (Turley)."""
