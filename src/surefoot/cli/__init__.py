"""The command line: it parses, calls the library and prints. Heavy imports wait until a command runs."""
