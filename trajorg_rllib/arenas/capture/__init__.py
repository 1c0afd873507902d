"""Two agents that capture targets and exit (Li et al.)."""
