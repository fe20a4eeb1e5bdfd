"""The device that jobs run on, opened while the first job's input is being probed."""

import threading
from contextlib import suppress

from clproc.device.choice import choose_device
from clproc.device.context import Device
from clproc.errors import ClprocError
from clproc.messages import Messages
from clproc.pipeline.recent import Recent


class Engine:
    """Keeps one context, with its kernels, tables and slots, for any number of jobs."""

    def __init__(self, device: str | Device, messages: Messages) -> None:
        """`device` is what `--device` says, or a device that is open already."""
        self._request, self._messages = device, messages
        self._lock = threading.Lock()
        self._started = not isinstance(device, str)
        self.is_shared = False
        """Whether it serves a batch, whose jobs run side by side."""
        self.pictures, self.plans = Recent(), Recent()

    def start(self) -> None:
        """Begins to open the device. If that fails, `device` tries again and raises the error."""

        def attempt() -> None:
            with suppress(ClprocError):
                _ = self.device

        if not self._started:
            self._started = True
            threading.Thread(target=attempt, daemon=True).start()

    @property
    def device(self) -> Device:
        with self._lock:
            if isinstance(self._request, str):
                self._request = Device(choose_device(self._request, self._messages))
            return self._request
