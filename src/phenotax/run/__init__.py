"""The fits of a run, where they are done, and what comes of them."""
