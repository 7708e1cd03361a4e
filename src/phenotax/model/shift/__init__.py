"""Whether new samples, one by one and as a table, are enough like the training samples for predictions to hold."""
