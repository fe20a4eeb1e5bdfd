"""How to get an OpenCL driver on this system."""

import os
import platform
import sys

_POCL_INSTALLS = {
    "debian": ("apt-get update", "apt-get install -y pocl-opencl-icd"),
    "fedora": ("dnf install -y pocl",),
    "arch": ("pacman -S --noconfirm pocl",),
    "suse": ("zypper install -y pocl",),
    "alpine": ("apk add pocl",),
}


def install_command() -> str | None:
    """The shell command that installs PoCL, the CPU driver, where the system is a known one."""
    if sys.platform != "linux":
        return None
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    sudo = "sudo " if os.geteuid() else ""
    for family in [release["ID"], *release.get("ID_LIKE", "").split()]:
        if family in _POCL_INSTALLS:
            return " && ".join(sudo + step for step in _POCL_INSTALLS[family])
    return None


def install_advice() -> str:
    if command := install_command():
        return f"Install a CPU driver with: {command}"
    return "Install your GPU maker's driver, or a CPU one: PoCL, or Intel's CPU Runtime for OpenCL."
