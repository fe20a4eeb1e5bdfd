// A symmetric separable filter. weights[k] is for the two samples k away from the centre.

#define WIDEST_BLUR 18  // MAX_RADIUS in separable.py

// Fills layer 1 with the columns' sums. Four rows at a time share most of their loads.
INLINE void blur_down(Tile tile, __global const float *weights, int radius, int radius_across) {
    FOR_BANDS(y, 0, tile.height, 4)
        FOR_COLUMNS(x, -margin(radius_across), margin(tile.width) + margin(radius_across)) {
            vf column[2 * WIDEST_BLUR + 4], sums[4];
            vf *const own = column + WIDEST_BLUR;
            UNROLLED for (int k = -radius; k < radius + 4; k++) own[k] = tap(tile, x, y + k);
            UNROLLED for (int row = 0; row < 4; row++) sums[row] = weights[0] * own[row];
            UNROLLED for (int k = 1; k <= radius; k++) UNROLLED for (int row = 0; row < 4; row++)
                sums[row] += weights[k] * (own[row - k] + own[row + k]);
            UNROLLED for (int row = 0; row < 4; row++) put(layer(tile, 1), x, y + row, sums[row]);
        }
}

INLINE vf blur_across(Tile tile, int x, int y, __global const float *weights, int radius) {
    const Tile sums = layer(tile, 1);
    vf sum = weights[0] * tap(sums, x, y);
    UNROLLED for (int k = 1; k <= radius; k++)
        sum += weights[k] * (tap_left(sums, x, y, k) + tap(sums, x + k, y));
    return sum;
}

INLINE void unsharp(vf *blurred, vf *original, float amount) {
    *blurred = *original + amount * (*original - *blurred);
}
