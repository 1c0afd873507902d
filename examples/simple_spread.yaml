# Three agents cover three landmarks, with one policy for all. Needs `pip install mpe2`.
system: pettingzoo
arena:
  env: mpe2.simple_spread_v4:parallel_env
  options: {N: 3, max_cycles: 25}
ppo:
  policies: shared
  episodes: 8000
  minibatch: 256
  lr: 1e-3
  gamma: 0.9
