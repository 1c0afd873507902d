"""The data model: tracks make a sample, and samples make a scene in a region."""
