"""Effect declarations, chains, presets and LUT files."""
