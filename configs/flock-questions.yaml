# The four questions that Turley's slides leave open, beside the tree planner
system: flock
seed: 0
seeds: 10
dqn:
  simulations: 800  # the slides have 10,000
test:
  box: drawn  # every variant is tested from the slides' starts
sweep:
  - arena.memory: [1, 2, 4]  # 2 is the slides' flock
  - arena.utilitarian: [true]
  - dqn.decentralised: [true]
  - arena.reward: [entropy]
    arena.box: [80]  # dense starts give it more to learn from
  - test.policy: [planner]
