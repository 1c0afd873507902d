"""The indices: numbers that say how a group moved. `catalogue` declares each."""
