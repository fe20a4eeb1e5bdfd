"""Choosing a device: on made-up platforms, whose hardware no test machine has."""

import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from clproc.cli.devices import devices
from clproc.device import choice, drivers, probe
from clproc.device.choice import choose_device, is_gpu, working_devices
from clproc.device.runtime import cl
from clproc.errors import NoDeviceError, UsageError
from clproc.messages import Messages

GPU, CPU = cl.device_type.GPU, cl.device_type.CPU


def device(name, kind=GPU, units=8, integrated=False, fault=None):
    return SimpleNamespace(
        name=name,
        type=kind,
        driver_version="1.0",
        max_compute_units=units,
        max_clock_frequency=1000,
        global_mem_size=2**30,
        host_unified_memory=integrated,
        fault=fault,
    )


class Platform:
    version = "OpenCL 1.2"

    def __init__(self, name, *offered):
        self.name, self.offered, self.started = name, offered, False

    def get_devices(self):
        self.started = True
        return self.offered


def pocl(fault=None):
    return Platform("Portable Computing Language", device("Xeon", CPU, units=64, fault=fault))


@pytest.fixture
def machine(monkeypatch):
    for module in (choice, probe):
        monkeypatch.setattr(module, "find_fault", lambda listed: listed.device.fault)
    return lambda *platforms: monkeypatch.setattr(cl, "get_platforms", lambda: platforms)


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("auto", "RTX 4090"),
        ("GPU", "RTX 4090"),
        ("cpu", "Xeon"),
        ("1", "GTX 1050"),
        ("2", "Iris"),
        ("3", "Xeon"),
        ("iris", "Iris"),
        ("1050", "GTX 1050"),
        ("pocl", "Xeon"),
    ],
)
def test_requests(machine, wanted, name):
    machine(
        pocl(),
        Platform("Intel(R) OpenCL Graphics", device("Iris", units=96, integrated=True)),
        Platform("NVIDIA CUDA", device("GTX 1050", units=5), device("RTX 4090", units=64)),
    )
    assert choose_device(wanted, Messages()).name == name


@pytest.mark.parametrize("wanted", ["1", "radeon", "-1"])
def test_an_unknown_device_is_wrong_usage_and_the_known_are_named(machine, wanted):
    machine(pocl())
    with pytest.raises(UsageError, match=r"choose auto, gpu, cpu, 0 \(Xeon\)"):
        choose_device(wanted, Messages())


def test_a_cpu_runtime_is_not_started_when_a_gpu_works(machine):
    machine(cpu_runtime := pocl(), Platform("NVIDIA CUDA", device("H100")))
    assert choose_device("auto", Messages()).name == "H100"
    assert [gpu.name for gpu in choice.working_devices("auto", Messages())] == ["H100"]
    assert not cpu_runtime.started


def test_a_fall_back_from_a_broken_gpu_is_announced(machine):
    machine(pocl(), Platform("NVIDIA CUDA", device("H100", fault="no compiler")))
    messages = Messages()
    assert choose_device("auto", messages).name == "Xeon"
    assert messages.warnings == [
        "H100 (NVIDIA CUDA 1.0) cannot run a kernel: no compiler; using Xeon"
    ]


@pytest.mark.parametrize("wanted", ["gpu", "0", "h100"])
def test_a_gpu_that_was_asked_for_is_never_replaced_by_the_cpu(machine, wanted):
    machine(pocl(), Platform("NVIDIA CUDA", device("H100", fault="no compiler")))
    with pytest.raises(NoDeviceError, match=r"H100.*no compiler"):
        choose_device(wanted, Messages())


def test_a_second_cpu_driver_takes_over_without_a_warning(machine):
    machine(pocl(fault="unknown target CPU"), Platform("Other", device("Xeon", CPU)))
    messages = Messages()
    assert choose_device("auto", messages).fault is None
    assert messages.warnings == []


def test_the_pocl_from_pip_comes_before_an_older_one_of_the_system(machine):
    old, new = pocl(), pocl()
    old.offered[0].driver_version, new.offered[0].driver_version = "3.1+debian", "7.2"
    machine(old, new)
    assert choose_device("auto", Messages()) is new.offered[0]


def test_a_batch_gets_each_working_card_once(machine):
    twins = [device("H100"), device("H100")]
    machine(
        Platform("NVIDIA CUDA", *twins, device("K80", units=1, fault="too old")),
        Platform("NVIDIA CUDA", device("H100"), device("H100")),
        Platform("Portable Computing Language", device("H100"), device("Xeon", CPU)),
    )
    messages = Messages()
    assert list(map(id, working_devices("auto", messages))) == list(map(id, twins))
    assert ["K80" in warning for warning in messages.warnings] == [True]
    assert [id(one) for one in working_devices("1", messages)] == [id(twins[1])]


@pytest.mark.parametrize("wanted", ["auto", "gpu"])
def test_a_card_whose_own_driver_is_broken_may_work_through_pocl(machine, wanted):
    machine(
        Platform("NVIDIA CUDA", device("H100", fault="no compiler")),
        Platform("Portable Computing Language", card := device("H100"), device("Xeon", CPU)),
    )
    assert list(map(id, working_devices(wanted, Messages()))) == [id(card)]


def test_a_batch_without_a_gpu_gets_the_cpu_once(machine):
    machine(pocl(), Platform("Intel(R) OpenCL", device("Xeon Gold", CPU)))
    assert len(working_devices("auto", Messages())) == 1


def test_a_simulator_that_claims_every_type_is_no_gpu():
    assert is_gpu(device("H100"))
    assert not is_gpu(device("Oclgrind", GPU | CPU))


def test_the_listing_shows_a_device_once_with_its_fault(machine):
    machine(*[Platform("NVIDIA CUDA", device("H100", fault="no compiler"))] * 2, pocl())
    rows = json.loads(CliRunner().invoke(devices, ["--json"]).stdout)["devices"]
    assert [(row["index"], row["name"], row["works"], row["default"]) for row in rows] == [
        (0, "H100", False, False),
        (1, "Xeon", True, True),
    ]
    _, broken, working = CliRunner().invoke(devices).stdout.splitlines()
    assert broken.endswith("broken: no compiler") and working.endswith("works (default)")


@pytest.mark.parametrize(
    ("release", "user", "advice"),
    [
        (
            {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"},
            1000,
            ": sudo apt-get update && sudo apt-get install -y pocl-opencl-icd",
        ),
        ({"ID": "fedora"}, 0, ": dnf install -y pocl"),
        ({"ID": "gentoo"}, 0, "Install your GPU maker's driver"),
    ],
)
def test_with_no_working_device_the_remedy_suits_the_system(
    machine, monkeypatch, release, user, advice
):
    machine(pocl(fault="ld is missing"))
    monkeypatch.setattr(drivers, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(drivers.platform, "freedesktop_os_release", lambda: release)
    monkeypatch.setattr(drivers.os, "geteuid", lambda: user)
    with pytest.raises(NoDeviceError, match="ld is missing") as raised:
        choose_device("auto", Messages())
    assert advice in str(raised.value)
