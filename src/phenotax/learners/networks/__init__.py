"""The papers' three networks, which share one training loop."""
