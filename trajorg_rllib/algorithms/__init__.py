"""RLlib algorithms for batched arenas. They know an arena's spaces, not its rules."""
