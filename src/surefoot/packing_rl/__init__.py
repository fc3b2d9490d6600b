"""Training packing policies: the envs, and `fit`."""
