"""A fitted model, which scores Tables. It imports no reader and no training library."""
