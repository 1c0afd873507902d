"""Test the stored policies of studies again, under changes."""
