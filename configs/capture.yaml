# One pair of agents, trained at the paper's settings
system: capture
seed: 0
seeds: 1
