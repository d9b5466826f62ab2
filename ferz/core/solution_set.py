"""A set of solutions, told apart by some of their columns."""

import numpy as np

from ferz.core.ragged import Ints, Mask


class SolutionSet:
    def __init__(self, lo: Ints, hi: Ints, over: Ints) -> None:
        """`lo` and `hi` are indexed by atom, and solutions must lie within them."""
        self._over, self._lo = over, lo[over + 1]
        self._widest = int((hi[over + 1] - self._lo).max(initial=0))
        self._keys: set[bytes] = set()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, solutions: Ints) -> Mask:
        """Add a batch, and mark the solutions that were new."""
        new = np.empty(len(solutions), bool)
        for at, key in enumerate(self._keys_of(solutions)):
            new[at] = key not in self._keys
            self._keys.add(key)
        return new

    def add_distinct(self, solutions: Ints) -> bool:
        """Add a batch, and say whether all of it was new."""
        before = len(self._keys)
        self._keys.update(self._keys_of(solutions))
        return len(self._keys) == before + len(solutions)

    def _keys_of(self, solutions: Ints) -> list[bytes]:
        own = solutions if len(self._over) == solutions.shape[1] else solutions[:, self._over]
        # The subtraction may wrap, and is right all the same.
        kind = np.min_scalar_type(self._widest)
        packed = own.astype(kind) - self._lo.astype(kind)
        if self._widest == 1:
            # `packbits` is slow unless each row is contiguous.
            bits, packed = packed, packed[:, ::8].copy("K")
            for shift in range(1, 8):
                packed[:, : bits[:, shift::8].shape[1]] |= bits[:, shift::8] << shift
        packed = np.ascontiguousarray(packed).view(np.uint8)
        width = packed.shape[1]
        keys: list[bytes] = packed.view(f"V{width}")[:, 0].tolist() if width else [b""] * len(own)
        return keys
