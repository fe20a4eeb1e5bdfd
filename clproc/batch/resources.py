"""Where a batch's jobs run, and how many at once. None of it changes an output."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resources:
    device: str
    jobs: int | None
    memory: int | None
    """In megabytes."""
    scheduler: str | None

    def budget(self, limit: int | None = None) -> int:
        """In bytes, on the machine that asks. `limit` is that of a cluster's worker."""
        from clproc.batch.memory import host_memory  # It brings PyOpenCL.

        wanted = self.memory * 10**6 if self.memory else host_memory() // 2
        return min(wanted, limit // 2) if limit else wanted
