"""The presets that `trajorg run` takes by name."""
