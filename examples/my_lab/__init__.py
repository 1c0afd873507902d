"""A lab's own package. Install it, or put its parent folder on PYTHONPATH."""
