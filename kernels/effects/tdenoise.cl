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

// The frames are no longer needed, so layers 0 and 1 take sums of five rows and of their squares.
INLINE void prepare_tdenoise(Tile tile, int radius, int before, int after, float variance) {
    average_in_time(tile, radius, before, after, variance);
    SYNC;
    const Tile means = layer(tile, 2 * radius + 1);
    FOR_BANDS(y, 0, tile.height, 2) FOR_COLUMNS(x, -2, tile.width + 2) {
        vf sum = 0.0f, squares = 0.0f;
        UNROLLED for (int k = -1; k <= 2; k++) {
            const vf sample = tap(means, x, y + k);
            sum += sample, squares += sample * sample;
        }
        UNROLLED for (int row = 0; row < 2; row++) {
            const vf own = tap(means, x, row ? y + 3 : y - 2);
            put(layer(tile, 0), x, y + row, sum + own);
            put(layer(tile, 1), x, y + row, squares + own * own);
        }
    }
}

// Lee's filter: towards the mean of a 5x5 square, by the part of its variance that noise explains.
INLINE vf tdenoised(Tile tile, int x, int y, int radius) {
    vf sum = 0.0f, squares = 0.0f;
    UNROLLED for (int k = -2; k <= 2; k++)
        sum += tap(layer(tile, 0), x + k, y), squares += tap(layer(tile, 1), x + k, y);
    const vf mean = sum * (1.0f / 25), variance = squares * (1.0f / 25) - mean * mean;
    const vf noise = 1.7f * tap(layer(tile, 2 * radius + 2), x, y);
    return blend(tap(layer(tile, 2 * radius + 1), x, y), mean, noise / larger(variance, noise));
}
