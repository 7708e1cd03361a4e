"""The models that the papers compare their networks with."""
