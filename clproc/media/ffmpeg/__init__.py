"""Compressed video and stills, through ffmpeg processes."""
