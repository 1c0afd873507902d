"""From scenes to one table, with a row per sample."""
