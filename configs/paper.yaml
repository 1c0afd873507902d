# The 360 runs of Li et al.'s agent study, analysed in the paper's groups
system: capture
seed: 0
seeds: 10
sweep:
  arena.layout: [uniform, gaussian, dual, diagonal]
  arena.mode: [cooperative, mixed, competitive]
  arena.episode_length: [30, 50, 100]
analysis:
  clusters: 4  # set as the paper does, not found
  groups:
    arena.layout: [[uniform, gaussian], [dual], [diagonal]]
