"""All that one analysis finds, before any of it is drawn or written."""
