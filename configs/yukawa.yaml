# 300 pairs of particles in a box, under a Yukawa potential of random strength
system: yukawa
seed: 0
seeds: 300
