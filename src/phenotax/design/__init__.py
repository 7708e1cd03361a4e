"""Which samples belong together, and the splits that keep them so."""
