"""Figures, each saved as SVG and embedded in the report."""
