"""What phenotax tells a user beside a result, as data: notes on what it assumed, and findings to act on."""
