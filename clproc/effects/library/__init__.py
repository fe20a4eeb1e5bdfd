"""The effects. Each is one declaration here, its OpenCL C in kernels/effects, and a test."""
