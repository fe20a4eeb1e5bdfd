"""Sources and sinks: raw, Y4M, stills, ffmpeg."""
