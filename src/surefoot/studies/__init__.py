"""Studies: many runs planned, scheduled and reported on as one."""
