"""The findings as sentences, for the page and the terminal. Nothing here draws."""
