"""Packing boxes into piles that cannot topple. No JAX."""
