"""The learning algorithms: pure functions on JAX, and their settings, which need no JAX."""
