"""The rails that every trained system runs on: arenas, their runner and their algorithm."""
