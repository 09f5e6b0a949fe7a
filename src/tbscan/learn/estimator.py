"""What the swarm and the tuned SVM share as scikit-learn estimators."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data


def two_classes(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Checked float64 features, the two classes, and the labels as 0 and 1."""
    features, targets = validate_data(estimator, X, y, dtype=np.float64)
    check_classification_targets(targets)
    classes, labels = np.unique(targets, return_inverse=True)
    if len(classes) != 2:
        raise ValueError(
            f"Only binary classification is supported; y has {len(classes)} class(es)."
        )
    return features, classes, labels
