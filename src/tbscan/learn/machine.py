"""A trained SVM as plain arrays."""

from dataclasses import dataclass

import numpy as np

from tbscan.learn.kernels import apply_kernel


@dataclass(frozen=True)
class Machine:
    """With the linear kernel, `vectors` has one row: the weight vector."""

    kernel: str
    C: float
    scale: float
    vectors: np.ndarray
    coefficients: np.ndarray
    intercept: float

    def decision(self, rows: np.ndarray) -> np.ndarray:
        """Positive for class 1."""
        vectors = self.vectors.astype(np.float64)
        lengths = np.einsum("ij,ij->i", vectors, vectors)
        values = np.empty(len(rows))
        # Row by row, because a matrix product rounds differently for different batch sizes.
        for index, row in enumerate(np.ascontiguousarray(rows, np.float64)):
            similarity = apply_kernel(
                self.kernel, self.scale, (vectors @ row)[None], np.array([row @ row]), lengths
            )
            values[index] = similarity[0] @ self.coefficients + self.intercept
        return values
