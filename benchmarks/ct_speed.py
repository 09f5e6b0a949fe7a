"""Inputs and the baseline for timing `tbscan ct score`."""

import time
from pathlib import Path

import torch
from torch import nn

from benchmarks.ct_scans import dicom_slices, public_scan, resliced, write_dicom, write_nifti

_WIDTHS = (64, 128, 256, 512, 1024)


def make_full_size_scan(data: Path, folder: Path, slices: int) -> tuple[Path, Path]:
    """A real 512 x 512 chest in `slices` slices, as an uncompressed DICOM folder and as .nii.gz."""
    volume = resliced(public_scan(data, "lidc-0001"), slices)
    dicom = write_dicom(folder / f"dicom-{slices}", dicom_slices(volume))
    return dicom, write_nifti(folder / f"ct-{slices}.nii.gz", volume)


def _double_convolution(inputs: int, outputs: int) -> nn.Module:
    layers = []
    for width in (inputs, outputs):
        layers += [nn.Conv2d(width, outputs, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers)


class LungmaskUNet(nn.Module):
    """The architecture of lungmask's R231: five levels from 64 channels, on 256 x 256 slices."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(_double_convolution, (1, *_WIDTHS), _WIDTHS))
        wide, narrow = _WIDTHS[:0:-1], _WIDTHS[-2::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(width, width // 2, 1) for width in wide)
        self.up = nn.ModuleList(map(_double_convolution, wide, narrow))
        self.last = nn.Conv2d(_WIDTHS[0], 3, 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        bridges = []
        for level, block in enumerate(self.down):
            maps = block(nn.functional.avg_pool2d(maps, 2) if level else maps)
            bridges.append(maps)
        for narrow, block, bridge in zip(self.narrow, self.up, bridges[-2::-1], strict=True):
            maps = narrow(nn.functional.interpolate(maps, scale_factor=2, mode="bilinear"))
            maps = block(torch.cat([maps, bridge], 1))
        return self.last(maps).log_softmax(1)


def lungmask_seconds_per_slice(slices: int = 4, threads: int = 2) -> float:
    """Wall time of the network alone, after a warm-up. Untrained weights take the same time."""
    torch.set_num_threads(threads)
    network, batch = LungmaskUNet().eval(), torch.rand(slices, 1, 256, 256)
    with torch.inference_mode():
        network(batch[:1])
        start = time.perf_counter()
        network(batch)
    return (time.perf_counter() - start) / slices
