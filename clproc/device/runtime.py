"""PyOpenCL, imported after its environment is set."""

import warnings

from clproc.device.environment import set_environment

__all__ = ["cl"]

set_environment()

import pyopencl as cl  # noqa: E402

# NVIDIA's compiler logs harmless lines for every successful build.
warnings.filterwarnings("ignore", category=cl.CompilerWarning)
