// Averages each sample over the frames in which its surroundings match, and then smooths within
// the frame as far as noise is left. The tile's layers are the frames in order, and two more.

#define TDENOISE_ROWS 4

// Leaves the mean over time in the first spare layer, and the noise's variance in the second.
INLINE void average_in_time(Tile tile, int radius, int before, int after, float variance) {
    const Tile now = layer(tile, radius);
    // Noise alone makes the nine squared differences add up to 18 variances.
    const float slope = 0.6f / (18 * variance);
    FOR_BANDS(y, -2, tile.height + 2, TDENOISE_ROWS) FOR_COLUMNS(x, -2, tile.width + 2) {
        vf changes[TDENOISE_ROWS], totals[TDENOISE_ROWS];
        UNROLLED for (int row = 0; row < TDENOISE_ROWS; row++) changes[row] = 0.0f, totals[row] = 1.0f;
        ROLLED for (int n = -before; n < after; n++) {
            const Tile other = layer(now, n < 0 ? n : n + 1);
            vf differences[TDENOISE_ROWS + 2], lines[TDENOISE_ROWS + 2];
            UNROLLED for (int line = 0; line < TDENOISE_ROWS + 2; line++) {
                const int j = y + line - 1, row = line - 2;
                const vf left = tap(other, x - 1, j) - tap(now, x - 1, j);
                const vf right = tap(other, x + 1, j) - tap(now, x + 1, j);
                differences[line] = tap(other, x, j) - tap(now, x, j);
                lines[line] = differences[line] * differences[line] + left * left + right * right;
                if (row < 0) continue;
                const vf distance = lines[row] + lines[row + 1] + lines[row + 2];
                const vf weight = clamped(1.6f - slope * distance, 0.0f, 1.0f);
                changes[row] += weight * differences[row + 1];
                totals[row] += weight;
            }
        }
        UNROLLED for (int row = 0; row < TDENOISE_ROWS; row++) {
            const vf share = 1.0f / totals[row];
            put(layer(now, radius + 1), x, y + row, tap(now, x, y + row) + changes[row] * share);
            put(layer(now, radius + 2), x, y + row, variance * share);
        }
    }
}

INLINE void prepare_tdenoise(Tile tile, int radius, int before, int after, float variance) {
    average_in_time(tile, radius, before, after, variance);
    SYNC;
    lee_sums(tile, 2 * radius + 1, 0);  // over frames that are no longer needed
}

INLINE vf tdenoised(Tile tile, int x, int y, int radius) {
    const vf noise = 1.7f * tap(layer(tile, 2 * radius + 2), x, y);
    return lee_filtered(tile, x, y, 2 * radius + 1, 0, noise);
}
