"""Reading researchers' files as they are, and writing tables."""
