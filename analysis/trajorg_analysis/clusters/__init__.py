"""Groups by valleys, and beside them the paper's cut."""
