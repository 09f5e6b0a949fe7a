"""The figures in Tables 3 to 6 of Win, Maneerat, Hamamoto and Sreng, Applied Sciences, 2020."""

HYBRID = "paper's hybrid"
HYBRID_SETS = ("gist", "hog", "bovw", "mobilenet", "densenet")

# Kernel, C and kernel scale. The order is that of the paper's Table 4.
PARAMETERS: dict[str, tuple[str, float, float | None]] = {
    "texture": ("linear", 8.58, None),
    "lbp": ("linear", 0.00924, None),
    "gist": ("gaussian", 996, 31.0),
    "hog": ("gaussian", 828, 821),
    "phog": ("gaussian", 2.58, 33.7),
    "bovw": ("linear", 0.00364, None),
    "alexnet": ("gaussian", 987, 608),
    "googlenet": ("linear", 0.0551, None),
    "inceptionv3": ("linear", 0.0177, None),
    "xception": ("linear", 0.00101, None),
    "resnet50": ("gaussian", 998, 991),
    "squeezenet": ("linear", 0.0202, None),
    "shufflenet": ("linear", 0.001, None),
    "mobilenet": ("gaussian", 305, 30.1),
    "densenet": ("gaussian", 560, 732),
}
SETS = tuple(PARAMETERS)

SITES = ("Montgomery", "Shenzhen")
# F1, accuracy and AUC in percent, for each of SITES.
RESULTS = {
    "texture": ((81.8, 80.5, 87.9), (83.1, 83.4, 91.0)),
    "lbp": ((79.2, 73.2, 86.2), (83.4, 83.4, 90.7)),
    "gist": ((90.9, 90.2, 93.1), (94.4, 94.5, 98.6)),
    "hog": ((93.3, 92.7, 100.0), (94.5, 94.5, 96.7)),
    "phog": ((75.6, 73.2, 83.6), (78.8, 77.9, 85.9)),
    "bovw": ((91.3, 90.2, 99.8), (91.5, 91.5, 95.7)),
    "alexnet": ((76.9, 70.7, 85.7), (86.6, 86.9, 94.0)),
    "googlenet": ((88.9, 87.8, 91.9), (87.3, 87.4, 93.3)),
    "inceptionv3": ((83.7, 82.9, 89.0), (87.3, 87.4, 94.1)),
    "xception": ((85.7, 82.9, 91.0), (88.0, 87.9, 94.4)),
    "resnet50": ((81.8, 80.5, 88.8), (85.7, 85.9, 94.0)),
    "squeezenet": ((81.6, 78.0, 79.5), (85.0, 84.9, 90.1)),
    "shufflenet": ((83.3, 80.5, 84.0), (84.7, 84.4, 88.9)),
    "mobilenet": ((90.9, 90.2, 93.1), (93.9, 94.0, 98.6)),
    "densenet": ((93.3, 92.7, 99.5), (92.5, 92.5, 97.8)),
    HYBRID: ((93.3, 92.7, 99.5), (95.4, 95.5, 99.5)),
}
# Accuracy and AUC in percent on Montgomery, then on Shenzhen.
EARLIER_WORK = {
    "Jaeger et al.": (78.3, 86.9, 84.0, 90.0),
    "Vajda et al.": (78.3, 76.0, 95.6, 99.0),
    "Karargyris et al.": (None, None, None, 93.4),
    "Jemal": (68.1, 71.0, 83.4, 91.0),
    "Santosh et al.": (83.0, 90.0, 91.0, 96.0),
    "Pasa et al.": (79.0, 81.1, 84.4, 90.0),
    "Hwang et al.": (67.4, 88.4, 83.7, 92.6),
    "Islam et al.": (None, None, None, 94.0),
    "Lopes et al.": (82.6, 92.6, 84.7, 92.6),
    "Rajaraman et al.": (87.5, 98.6, 95.9, 99.4),
    "Win et al. (the paper)": (92.7, 99.5, 95.5, 99.5),
}


def reported(classifier: str, site: str) -> dict[str, float]:
    """The paper's F1, accuracy and AUC as shares; nothing for a site or classifier it lacks."""
    # The NLM's own folders are called MontgomerySet and ChinaSet_AllFiles.
    name = site.lower().replace("chinaset", "shenzhen")
    for known, figures in zip(SITES, RESULTS.get(classifier, ()), strict=False):
        if known.lower() in name:
            shares = (round(figure / 100, 3) for figure in figures)
            return dict(zip(("f1", "accuracy", "auc"), shares, strict=True))
    return {}
