"""What a name says about its taxon, and when two names are one taxon."""
