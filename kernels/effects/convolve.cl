// Small matrices laid over the picture.

// `weights` runs row by row. Each row has a sum of its own, so that none waits for another.
INLINE vf convolved(Tile tile, int x, int y, __global const float *weights, int radius,
                    float bias) {
    vf sum = bias;
    UNROLLED for (int j = -radius; j <= radius; j++) {
        vf row = *weights++ * tap(tile, x - radius, y + j);
        UNROLLED for (int i = 1 - radius; i <= radius; i++)
            row += *weights++ * tap(tile, x + i, y + j);
        sum += row;
    }
    return sum;
}

// `corner` and `side` weigh the differences across a 3x3 square.
INLINE vf gradient_length(Tile tile, int x, int y, float corner, float side) {
    const vf falling = tap(tile, x + 1, y + 1) - tap(tile, x - 1, y - 1);
    const vf rising = tap(tile, x + 1, y - 1) - tap(tile, x - 1, y + 1);
    const vf level = tap(tile, x + 1, y) - tap(tile, x - 1, y);
    const vf upright = tap(tile, x, y + 1) - tap(tile, x, y - 1);
    const vf across = corner * (falling + rising) + side * level;
    const vf down = corner * (falling - rising) + side * upright;
    return sqrt(across * across + down * down);
}
