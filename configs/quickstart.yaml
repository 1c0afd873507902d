# 16 fully trained pairs on two bands of targets: a race, or a division of the ground
system: capture
seed: 0
seeds: 8  # enough for a valley between two groups, and for conventions to show in cross-play
sweep:
  arena.mode: [mixed, competitive]
  arena.episode_length: [100]  # add 30, and the study grows by pairs that are short of time
arena:
  layout: dual
