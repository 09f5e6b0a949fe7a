import io
import pickle
from pathlib import PurePosixPath

import numpy as np
import pytest
import torch

from tbscan.nets.checkpoint import read_checkpoint


def saved(content, zipped):
    file = io.BytesIO()
    torch.save(content, file, _use_new_zipfile_serialization=zipped)
    return file.getvalue()


@pytest.mark.parametrize("zipped", [True, False])
def test_reads_what_pytorch_wrote(zipped):
    shared = torch.arange(24.0).view(4, 6)
    tensors = torch.nn.BatchNorm2d(3).state_dict()
    tensors |= {"all": torch.nn.Parameter(shared), "part": shared[1:, 2:].T}
    found = read_checkpoint(saved(tensors, zipped))
    assert list(found) == list(tensors)
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(found[name], tensor.detach().numpy(), strict=True)


def test_refuses_anything_but_tensors():
    with pytest.raises(pickle.UnpicklingError, match="PurePosixPath"):
        read_checkpoint(saved({"path": PurePosixPath("a")}, zipped=True))
