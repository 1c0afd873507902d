"""The sections of the page. Each module has `blocks(analysis, gallery)`."""
