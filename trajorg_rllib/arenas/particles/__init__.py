"""Hamiltonian pairs in a box with reflecting walls."""
