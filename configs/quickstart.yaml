# 18 fully trained pairs on two bands of targets, cut into 4 strategies
system: capture
seed: 0
seeds: 3
sweep:
  arena.mode: [cooperative, mixed, competitive]
  arena.episode_length: [30, 100]
arena:
  layout: dual
analysis:
  clusters: 4  # set as the paper does for this layout, not found
