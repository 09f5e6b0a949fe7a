"""The paper's pipeline on stock libraries: the baseline for screening speed.

Nothing in it is trained, because untrained weights take the same time. Its score means nothing.
"""

from pathlib import Path

import numpy as np
import pydicom
import segmentation_models_pytorch as smp
import timm
import torch
from scipy import ndimage
from scipy.cluster.vq import vq
from skimage import draw, exposure, io, transform, util
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks import plain_features

SIDE = 512


class PlainPipeline:
    """Call it on the path of a PNG, JPEG or DICOM film. PyTorch uses all cores, as by default."""

    def __init__(self) -> None:
        # The smallest Xception that the library's DeepLabv3+ can use.
        self.segmenter = smp.DeepLabV3Plus(
            "tu-xception41", encoder_weights=None, decoder_atrous_rates=(6, 12, 18)
        ).eval()
        self.networks = [
            timm.create_model(name).eval() for name in ("mobilenetv2_100", "densenet201")
        ]
        random = np.random.default_rng(0)
        self.vocabulary = random.normal(0, 0.1, (500, 64))
        self.selected = random.permutation(13_812)[:6_906]
        self.classifier = make_pipeline(StandardScaler(), SVC())
        self.classifier.fit(random.random((300, 6_906)), np.arange(300) % 2)
        # An untrained segmenter finds no lungs, and SURF's time depends on what the mask leaves.
        self.lungs = np.zeros((SIDE, SIDE), bool)
        for column in (160, 352):
            self.lungs[draw.ellipse(240, column, 160, 70)] = True

    @torch.inference_mode()
    def __call__(self, path: Path) -> float:
        is_dicom = pydicom.misc.is_dicom(path)
        pixels = pydicom.dcmread(path).pixel_array if is_dicom else io.imread(path, as_gray=True)
        enhanced = exposure.equalize_adapthist(transform.resize(pixels, (SIDE, SIDE)))

        found = self.segmenter(torch.from_numpy(enhanced).float().repeat(1, 3, 1, 1))[0, 0] > 0
        ndimage.morphological_gradient(found.numpy().astype(np.uint8), 3)
        masked = util.img_as_ubyte(enhanced) * self.lungs

        words, _ = vq(plain_features.bovw(masked, self.lungs), self.vocabulary)
        small = torch.from_numpy(transform.resize(masked, (224, 224))).float()
        picture = ((small - 0.45) / 0.225).repeat(1, 3, 1, 1)
        features = np.concatenate(
            [
                plain_features.gist(masked, self.lungs),
                plain_features.hog(masked, self.lungs),
                np.bincount(words, minlength=500) / max(len(words), 1),
                *(network(picture)[0].numpy() for network in self.networks),
            ]
        )
        return float(self.classifier.decision_function(features[None, self.selected])[0])
