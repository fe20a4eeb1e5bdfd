"""Reads compressed video and stills in this process, with PyAV or a GPU's decoders."""
