"""Every random stream is named by a seed, a purpose and a position, so none disturbs another."""

from hashlib import blake2b


def derive(seed: int, *names: str | int, bits: int = 31) -> int:
    """A new seed. The default width suits any simulator."""
    digest = blake2b(" ".join(map(str, (seed, *names))).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> (64 - bits)
