"""The child process of `probe`: builds and runs one kernel on the device that it is told of."""

import sys
from array import array

from clproc.device.listing import list_devices
from clproc.device.runtime import cl
from clproc.resources import data_folder


def _try(device: cl.Device) -> None:
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, (data_folder("kernels") / "trial.cl").read_text()).build()
    values = array("i", [1, 2, 3, 4])
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Kernel(program, "square")(queue, (len(values),), (1,), buffer)
    cl.enqueue_copy(queue, values, buffer)
    if list(values) != [1, 4, 9, 16]:
        sys.exit("a test kernel gave a wrong result")


if __name__ == "__main__":
    wanted = next((listed for listed in list_devices() if repr(listed) == sys.argv[1]), None)
    if wanted is None:
        sys.exit("its driver does not offer it to a second process")
    try:
        _try(wanted.device)
    except cl.Error as error:
        sys.exit(str(error))
