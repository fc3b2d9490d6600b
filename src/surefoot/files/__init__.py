"""Files that Surefoot stores: written whole or not at all, and checked when read."""
