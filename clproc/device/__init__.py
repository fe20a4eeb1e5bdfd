"""The only importer of pyopencl: choice, building, slots, queues, timings."""
