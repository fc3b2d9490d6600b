"""Trees of arrays as a few buffers.

A compiled call pays several microseconds for each array that goes in or out, however small, and an
agent's state has a hundred. So the small ones travel together in one float32 vector.
"""

from itertools import accumulate
from typing import Any

import jax
import numpy as np

from surefoot.policies.spaces import Array, Namespace

Buffers = tuple[Array, ...]


class Bundle:
    """Packs trees shaped like `example`. Leaves that are not float32, or have over `most` values, stay apart."""

    def __init__(self, example: Any, most: float = np.inf) -> None:
        leaves, self._tree = jax.tree.flatten(example)
        self._apart = [leaf.size > most or leaf.dtype != np.float32 for leaf in leaves]
        packed = [leaf for leaf, apart in zip(leaves, self._apart, strict=True) if not apart]
        starts = accumulate((leaf.size for leaf in packed), initial=0)
        self._layout = [(slice(at, at + leaf.size), leaf.shape) for at, leaf in zip(starts, packed, strict=False)]

    def pack(self, xp: Namespace, tree: Any) -> Buffers:
        leaves = list(zip(jax.tree.leaves(tree), self._apart, strict=True))
        vector = xp.concat([np.zeros(0, np.float32), *(leaf.ravel() for leaf, apart in leaves if not apart)])
        return vector, *(leaf for leaf, apart in leaves if apart)

    def unpack(self, buffers: Buffers) -> Any:
        vector, others = buffers[0], iter(buffers[1:])
        packed = (vector[span].reshape(shape) for span, shape in self._layout)
        return jax.tree.unflatten(self._tree, [next(others if apart else packed) for apart in self._apart])
