# Turley's visual flock: one DQN run at the slides' settings
system: flock
seed: 0
seeds: 1
