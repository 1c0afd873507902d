"""One module per command. Each imports what is slow only once it runs."""
