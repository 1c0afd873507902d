# Three slow predators chase one fast prey, which sees fewer numbers. Needs `pip install mpe2`.
system: pettingzoo
arena:
  env: mpe2.simple_tag_v4:parallel_env
ppo:
  policies:
    predators: [adversary_*]
    prey: [agent_0]
  normalise: true
  episodes: 8000
  minibatch: 256
  lr: 1e-3
  gamma: 0.9
