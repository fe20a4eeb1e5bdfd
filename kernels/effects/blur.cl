// A symmetric separable filter. weights[k] is for the two samples k away from the centre.

// Fills layer 1 with the columns' sums. Four rows at a time share most of their loads.
INLINE void blur_down(Tile tile, __global const float *weights, int radius, int radius_across) {
    FOR_BANDS(y, 0, tile.height, 4)
        FOR_COLUMNS(x, -margin(radius_across), margin(tile.width) + margin(radius_across)) {
            vf sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
            UNROLLED for (int k = -radius; k < radius + 4; k++) {
                const vf sample = tap(tile, x, y + k);
                UNROLLED for (int row = 0; row < 4; row++) {
                    const int distance = most(k - row, row - k);
                    if (distance <= radius) sums[row] += weights[distance] * sample;
                }
            }
            UNROLLED for (int row = 0; row < 4; row++) put(layer(tile, 1), x, y + row, sums[row]);
        }
}

INLINE vf blur_across(Tile tile, int x, int y, __global const float *weights, int radius) {
    const Tile sums = layer(tile, 1);
    vf sum = weights[0] * tap(sums, x, y);
    UNROLLED for (int k = 1; k <= radius; k++)
        sum += weights[k] * (tap(sums, x - k, y) + tap(sums, x + k, y));
    return sum;
}

INLINE void unsharp(vf *blurred, vf *original, float amount) {
    *blurred = *original + amount * (*original - *blurred);
}
