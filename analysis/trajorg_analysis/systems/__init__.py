"""What the analysis knows of each built-in system, beyond its tracks."""
