"""PPO for any arena, with the recipe of Li et al. as its defaults."""
