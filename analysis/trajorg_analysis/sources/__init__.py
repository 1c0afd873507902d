"""What can be analysed: scenes, studies, and the folders of earlier analyses."""
