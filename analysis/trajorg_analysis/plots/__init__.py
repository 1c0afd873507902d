"""The `plot_*` functions. Each draws on matplotlib axes, gives them back, and writes no file."""
