"""Trained policies as objects: acting, their file, and playing episodes."""
