"""Checking a plan from first principles. It shares no geometry with the packer, and import-linter holds that."""
