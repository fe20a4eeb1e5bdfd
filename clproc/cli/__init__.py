"""The commands: each parses, calls and prints. Heavy imports wait until a command runs."""

import sys
from time import perf_counter_ns

# Here, before anything imports what Windows lacks.
if sys.platform == "win32":
    sys.exit("error: clproc does not run on Windows; install it under WSL 2, or on Linux")

STARTED = perf_counter_ns()
"""As near to the start of the process as a profile gets."""
