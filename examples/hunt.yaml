# How the hunt in my_lab/hunt.py changes with the predator's speed; the prey's is 0.03
system: my_lab.hunt:Hunt
seeds: 4
sweep:
  arena.predator_speed: [0.02, 0.04, 0.06]
ppo:
  episodes: 6000
  policies:
    predator: [predator]
    prey: [prey_*]
