"""Learned packing policies: what they are trained on, their files, and the search over them. No JAX."""
