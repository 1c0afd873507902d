# Other readings of Li et al.: on dual bands, one change at a time to what their supplement leaves open
system: capture
seed: 0
seeds: 5
arena:
  layout: dual
  episode_length: 50  # the middle one of the paper's three
sweep:
  - arena.mode: &modes [cooperative, mixed, competitive]  # our reading
  - arena.mode: *modes
    arena.first_exit: [leaves]
  - arena.mode: *modes
    ppo.normalise: [true]
  - arena.mode: *modes
    arena.max_turn_rate: [5]
  - arena.mode: *modes
    arena.capture_radius: [0.1]
  - arena.mode: *modes
    arena.starts: [[[0.25, 0.05], [0.75, 0.05]]]
analysis:
  groups:  # the runs of each reading are clustered by themselves
    arena.first_exit: []
    ppo.normalise: []
    arena.max_turn_rate: []
    arena.capture_radius: []
    arena.starts: []
