"""A batch video processor on OpenCL."""

__version__ = "0.1.0"
