"""The types that a run starts from: table, sheet, target and cohort."""
