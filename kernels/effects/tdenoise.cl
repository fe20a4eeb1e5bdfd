// Averages each sample over the frames in which its surroundings match, and then smooths within
// the frame as far as noise is left. The tile's layers are the frames in order, and two more.

#define TDENOISE_ROWS (TALL_STRIP / 2)

// The squared difference of three samples in a row, and the plain difference of the middle one.
INLINE vf row_difference(Tile own, Tile other, int y, vf *middle) {
    const vf left = tap(other, -1, y) - tap(own, -1, y), right = tap(other, 1, y) - tap(own, 1, y);
    *middle = tap(other, 0, y) - tap(own, 0, y);
    return *middle * *middle + left * left + right * right;
}

INLINE void add_frame(Tile own, Tile other, int rows, float slope, vf *changes, vf *totals) {
    vf difference, next;
    const vf top = row_difference(own, other, -1, &difference);
    vf last = row_difference(own, other, 0, &difference), last_two = top + last;
    FOR_STRIP_ROWS(row, rows) {
        const vf below = row_difference(own, other, row + 1, &next);
        const vf weight = clamped(1.6f - slope * (last_two + below), 0.0f, 1.0f);
        changes[row] += weight * difference, totals[row] += weight;
        last_two = last + below, last = below, difference = next;
    }
}

// Leaves the mean over time in the first spare layer, and the noise's variance in the second.
INLINE void average_in_time(Tile tile, int radius, int before, int after, float variance) {
    // Noise alone makes the nine squared differences add up to 18 variances.
    const float slope = 0.6f / (18 * variance);
    FOR_BANDS(y, -2, tile.height + 2, TDENOISE_ROWS) FOR_COLUMNS(x, -2, tile.width + 2) {
        const Tile own = moved(layer(tile, radius), x, y);
        const int rows = strip_rows(TDENOISE_ROWS, tile.height + 2 - y);
        vf changes[TDENOISE_ROWS], totals[TDENOISE_ROWS];
        FOR_STRIP_ROWS(row, rows) changes[row] = 0.0f, totals[row] = 1.0f;
        ROLLED for (int n = -before; n < after; n++)
            add_frame(own, layer(own, n < 0 ? n : n + 1), rows, slope, changes, totals);
        FOR_STRIP_ROWS(row, rows) {
            const vf share = 1.0f / totals[row];
            put(layer(own, radius + 1), 0, row, tap(own, 0, row) + changes[row] * share);
            put(layer(own, radius + 2), 0, row, variance * share);
        }
    }
}

INLINE void prepare_tdenoise(Tile tile, int radius, int before, int after, float variance) {
    average_in_time(tile, radius, before, after, variance);
    SYNC;
    lee_sums(tile, 2 * radius + 1, 0, 1);  // over frames that are no longer needed
}

INLINE vf tdenoised(Tile tile, int x, int y, int radius) {
    const vf noise = 1.7f * tap(layer(tile, 2 * radius + 2), x, y);
    return lee_filtered(tile, x, y, 2 * radius + 1, 0, 1, noise);
}
