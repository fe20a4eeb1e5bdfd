"""The least that any PyOpenCL program does: import, make a context, and run one kernel.

Usage: bare_opencl.py DEVICE_NAME
"""

import os
import sys


def main(name: str) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as clproc does
    import numpy as np
    import pyopencl as cl

    device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == name)
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    source = "kernel void count(global int *out) { out[get_global_id(0)] = get_global_id(0); }"
    numbers = np.empty(64, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, numbers.nbytes)
    cl.Program(context, source).build().count(queue, numbers.shape, None, buffer)
    cl.enqueue_copy(queue, numbers, buffer)


if __name__ == "__main__":
    main(sys.argv[1])
