"""The choice of device, on machines that are imitated."""

from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
import torch

from cmqr import CmqrError
from cmqr.commands import cli
from cmqr.support import memory
from cmqr.support.hardware import best_device, claim_device, fast_dtype


@pytest.fixture(autouse=True)
def _unset(monkeypatch):
    for name in ("CMQR_DEVICE", "CMQR_PRECISION", "LOCAL_WORLD_SIZE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def two_gpus(monkeypatch):
    """Only the second has bf16."""
    current = [0]

    @contextmanager
    def device(chosen):
        current.append(chosen.index)
        yield
        current.pop()

    imitations = {
        "is_available": lambda: True,
        "device_count": lambda: 2,
        "current_device": lambda: current[-1],
        "set_device": lambda chosen: current.append(chosen.index),
        "device": device,
        "is_bf16_supported": lambda **_: current[-1] == 1,
    }
    monkeypatch.setattr("cmqr.support.hardware.torch", SimpleNamespace(**vars(torch)))
    monkeypatch.setattr("cmqr.support.hardware.torch.cuda", SimpleNamespace(**imitations))
    return current


def test_a_mac_uses_its_cpu_unless_mps_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert best_device() == torch.device("cpu")
    monkeypatch.setenv("CMQR_DEVICE", "mps")
    assert best_device() == torch.device("mps")


def test_a_named_gpu_keeps_its_number_and_decides_the_precision(two_gpus, monkeypatch):
    assert (str(best_device()), fast_dtype(best_device())) == ("cuda:0", torch.float16)
    monkeypatch.setenv("CMQR_DEVICE", "cuda:1")
    assert (str(best_device()), fast_dtype(best_device())) == ("cuda:1", torch.bfloat16)
    assert (str(claim_device()), two_gpus[-1]) == ("cuda:1", 1)


def test_extract_runs_on_the_named_gpu(two_gpus, monkeypatch, tmp_path):
    def backbone(self, config, device):
        raise CmqrError(str(device))

    # On one GPU, Accelerate's device has no number.
    state = SimpleNamespace(device=torch.device("cuda"))
    monkeypatch.setattr("accelerate.PartialState", lambda cpu: state)
    monkeypatch.setattr("cmqr.features.backbone.Backbone.__init__", backbone)
    monkeypatch.setenv("CMQR_DEVICE", "cuda:1")
    (tmp_path / "video.mp4").write_bytes(b"never read")
    with pytest.raises(CmqrError, match=r"^cuda:1$"):
        cli.extract([tmp_path])


def test_several_processes_cannot_share_one_named_gpu(two_gpus, monkeypatch):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    assert claim_device().type == "cuda"
    monkeypatch.setenv("CMQR_DEVICE", "cuda:1")
    with pytest.raises(CmqrError, match="CUDA_VISIBLE_DEVICES"):
        claim_device()


@pytest.mark.parametrize("name", ["cuda:2", "gpu"])
def test_a_device_that_is_not_there_gets_one_sentence(two_gpus, monkeypatch, name):
    monkeypatch.setenv("CMQR_DEVICE", name)
    with pytest.raises(CmqrError, match="has only cpu, cuda:0, cuda:1"):
        best_device()


def test_a_precision_that_does_not_exist_is_refused_and_not_ignored(monkeypatch):
    monkeypatch.setenv("CMQR_PRECISION", "BF16")
    assert fast_dtype(torch.device("cpu")) == torch.bfloat16
    monkeypatch.setenv("CMQR_PRECISION", "float32")
    with pytest.raises(CmqrError, match="must be fp32, bf16 or int8"):
        fast_dtype(torch.device("cpu"))


@pytest.mark.skipif(not memory.GLIBC, reason="Only glibc's heap is tuned.")
def test_gaps_between_lasting_objects_are_given_back_once_the_process_has_grown(monkeypatch):
    memory.reuse_freed_memory()
    memory.GLIBC.malloc_trim(0)
    resident = psutil.Process().memory_info
    monkeypatch.setattr(memory, "_settled", resident().rss)
    blocks = [torch.ones(1 << 20) for _ in range(64)]
    del blocks[::2]
    before = resident().rss
    memory.return_scattered_memory()
    assert resident().rss > before - (32 << 20)
    monkeypatch.setattr(memory, "SLACK", 128 << 20)
    memory.return_scattered_memory()
    assert resident().rss < before - (64 << 20)
