"""Two agents that capture targets and exit, trained by PPO (Li et al.)."""
