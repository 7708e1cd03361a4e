"""Whether new samples, one by one and as a table, are enough like the training samples for their calls to hold."""

from phenotax.model.guard.judging import Guard
from phenotax.model.guard.verdict import Fault, Verdict

__all__ = ["Fault", "Guard", "Verdict"]
