"""A flock that sees only silhouettes (Turley)."""
