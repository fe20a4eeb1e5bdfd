"""Times clproc beside its fastest peers. Run it as `python -m benchmarks`."""
