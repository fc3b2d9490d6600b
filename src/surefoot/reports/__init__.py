"""Statistics, figures and a page, from run folders and from the logs of other tools. No JAX."""
