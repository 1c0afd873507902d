# 300 pairs of particles in a box, under a Morse potential of random strength
system: morse
seed: 0
seeds: 300
