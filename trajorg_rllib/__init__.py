"""Train agents on RLlib and sweep them with Tune."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so commands start without Ray or torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
