"""GOPT's packing transformer (Xiong et al., 2024): attention between a box's turns and the empty spaces."""

from surefoot.policies.networks import Backend, Weights, standardise
from surefoot.policies.spaces import Array

HIDDEN = -1e9  # the attention score of padding
SIDES = ("box", "spaces")


def _dense(backend: Backend, weights: Weights, name: str, tokens: Array) -> Array:
    """Tokens are [batch * token, width] between attentions, so that each layer is one matrix product."""
    return backend.matmul(tokens, weights[f"{name}.weight"]) + weights[f"{name}.bias"]


def _two_layers(backend: Backend, weights: Weights, name: str, tokens: Array) -> Array:
    return _dense(backend, weights, f"{name}.out", backend.relu(_dense(backend, weights, f"{name}.in", tokens)))


def _normalised(backend: Backend, weights: Weights, name: str, tokens: Array) -> Array:
    return standardise(backend.xp, tokens) * weights[f"{name}.gain"] + weights[f"{name}.shift"]


def _attend(
    backend: Backend, weights: Weights, name: str, tokens: Array, others: Array, count: int, bias: Array
) -> Array:
    """An attention of `count` tokens a row, and its feed-forward. `bias` is [batch, other]."""
    xp = backend.xp
    heads, width = weights[f"{name}.query.bias"].shape

    def project(part: str, values: Array, count: int) -> Array:
        product = xp.reshape(backend.matmul(values, weights[f"{name}.{part}.weight"]), (-1, count, heads, width))
        return xp.permute_dims(product + weights[f"{name}.{part}.bias"], (0, 2, 1, 3))

    query = project("query", tokens, count) * width**-0.5
    key, value = (project(part, others, bias.shape[1]) for part in ("key", "value"))
    scores = query @ xp.permute_dims(key, (0, 1, 3, 2)) + bias[:, None, None, :]
    shares = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    mixed = shares @ value / xp.sum(shares, axis=-1, keepdims=True)
    mixed = xp.reshape(xp.permute_dims(mixed, (0, 2, 1, 3)), (-1, heads * width))
    tokens = _normalised(backend, weights, f"{name}.mixed", tokens + _dense(backend, weights, f"{name}.merge", mixed))
    return _normalised(backend, weights, f"{name}.fed", tokens + _two_layers(backend, weights, f"{name}.feed", tokens))


def transformer(backend: Backend, weights: Weights, box: Array, spaces: Array) -> tuple[Array, Array]:
    """From [batch, turn, 3] and [batch, space, 6], in which a row of zeros is padding.

    Returns the logits, [batch, turn * space], and each set's tokens summed, which a critic reads.
    """
    xp, given = backend.xp, dict(zip(SIDES, (box, spaces), strict=True))
    real = {side: xp.astype(given[side][..., -1] > 0, xp.float32) for side in SIDES}
    counts, bias = {side: given[side].shape[1] for side in SIDES}, {side: (1 - real[side]) * HIDDEN for side in SIDES}
    tokens = {
        side: _two_layers(backend, weights, f"{side}.encoder", xp.reshape(values, (-1, values.shape[2])))
        for side, values in given.items()
    }
    block = 0
    while f"box.{block}.self.merge.bias" in weights:
        for kind, others in (("self", SIDES), ("cross", SIDES[::-1])):
            tokens = {
                side: _attend(
                    backend, weights, f"{side}.{block}.{kind}", tokens[side], tokens[other], counts[side], bias[other]
                )
                for side, other in zip(SIDES, others, strict=True)
            }
        block += 1

    def by_row(side: str, values: Array) -> Array:
        return xp.reshape(values, (-1, counts[side], weights["box.pointer.bias"].shape[0]))

    turns, places = (by_row(side, _dense(backend, weights, f"{side}.pointer", tokens[side])) for side in SIDES)
    logits = xp.reshape(turns @ xp.permute_dims(places, (0, 2, 1)), (-1, counts["box"] * counts["spaces"]))
    sums = [xp.sum(by_row(side, tokens[side]) * real[side][..., None], axis=1) / counts[side] for side in SIDES]
    return logits, xp.concat(sums, axis=-1)
