"""From a file's bytes to rows, cells and numbers."""
