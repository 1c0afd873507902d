"""A system joins an arena to an algorithm and a test, as something that a study can sweep."""
