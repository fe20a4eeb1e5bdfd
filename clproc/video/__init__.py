"""Plain values: pixel formats, colour, rates."""
