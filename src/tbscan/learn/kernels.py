"""The four SVM kernels, computed from dot products alone."""

import numpy as np

KERNELS = ("linear", "gaussian", "quadratic", "cubic")


def apply_kernel(
    kernel: str, scale: float, dots: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """`dots` is A @ B.T; `left` and `right` are the squared lengths of the rows of A and B.

    `scale` is MATLAB's kernel scale: it divides the features, so gamma = 1 / scale**2.
    """
    if kernel == "linear":
        return dots
    if kernel == "gaussian":
        distances = np.maximum(left[:, None] + right - 2 * dots, 0)
        # Beyond this the result is no different from 0, and exp is many times slower.
        return np.asarray(np.exp(-np.minimum(distances / scale**2, 60)))
    base = dots / scale**2 + 1
    return np.asarray({"quadratic": base, "cubic": base * base}[kernel] * base)
