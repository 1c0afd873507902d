# A sweep of the arena in my_lab/escort.py
system: my_lab.escort:EscortArena
seeds: 3
sweep:
  arena.distance: [0.1, 0.6]
ppo:
  episodes: 2000
