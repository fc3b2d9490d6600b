"""A Ray cluster as a venue. Its machines share no files with this one."""
