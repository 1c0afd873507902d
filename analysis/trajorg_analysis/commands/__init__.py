"""The commands that need neither Ray nor torch. Each imports what is slow only once it runs."""
