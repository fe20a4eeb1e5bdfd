// Averages each sample over the frames in which its surroundings match, and then smooths within
// the frame as far as noise is left. The tile's layers are the frames in order, and two more.

#define TDENOISE_ROWS (TALL_STRIP / 2)
#define MOST_NEIGHBOURS 8

// The squared difference of three samples in a row, and the plain difference of the middle one.
INLINE vf row_difference(Tile own, Tile other, int y, vf *middle) {
    const vf left = tap(other, -1, y) - tap(own, -1, y), right = tap(other, 1, y) - tap(own, 1, y);
    *middle = tap(other, 0, y) - tap(own, 0, y);
    return *middle * *middle + left * left + right * right;
}

// The frames around one's own, counted from the earliest.
INLINE int frames_away(int n, int radius) { return n - radius + (n >= radius); }

// The means start two columns before the tile. Kept this far aside, a CPU's vectors are aligned.
INLINE Tile aside(Tile tile) { return moved(tile, 2 - margin(2), 0); }

// Leaves the mean over time in the first spare layer, and the noise's variance in the second.
INLINE void average_in_time(Tile tile, int radius, int before, int after, float variance) {
    // Noise alone makes the nine squared differences add up to 18 variances.
    const float slope = 0.6f / (18 * variance);
    FOR_BANDS(y, -2, tile.height + 2, TDENOISE_ROWS) FOR_COLUMNS(x, -2, tile.width + 2) {
        const Tile own = moved(layer(tile, radius), x, y);
        // Each neighbour's differences in the last rows stay in registers on the way down.
        vf last[MOST_NEIGHBOURS], last_two[MOST_NEIGHBOURS], difference[MOST_NEIGHBOURS];
        UNROLLED for (int n = 0; n < 2 * radius; n++) {
            const Tile other = layer(own, frames_away(n, radius));
            const vf top = row_difference(own, other, -1, difference + n);
            last[n] = row_difference(own, other, 0, difference + n), last_two[n] = top + last[n];
        }
        FOR_STRIP_ROWS(row, strip_rows(TDENOISE_ROWS, tile.height + 2 - y)) {
            vf change = 0.0f, total = 1.0f;
            UNROLLED for (int n = 0; n < 2 * radius; n++) {
                const int away = frames_away(n, radius);
                const float exists = -before <= away && away <= after;
                vf next;
                const vf below = row_difference(own, layer(own, away), row + 1, &next);
                const vf weight = clamped(1.6f - slope * (last_two[n] + below), 0.0f, exists);
                change += weight * difference[n], total += weight;
                last_two[n] = last[n] + below, last[n] = below, difference[n] = next;
            }
            const vf share = 1.0f / total;
            put(layer(aside(own), radius + 1), 0, row, tap(own, 0, row) + change * share);
            put(layer(aside(own), radius + 2), 0, row, variance * share);
        }
    }
}

INLINE void prepare_tdenoise(Tile tile, int radius, int before, int after, float variance) {
    average_in_time(tile, radius, before, after, variance);
    SYNC;
    lee_sums(aside(tile), 2 * radius + 1, 0, 1);  // over frames that are no longer needed
}

INLINE vf tdenoised(Tile tile, int x, int y, int radius) {
    const vf noise = 1.7f * tap(layer(aside(tile), 2 * radius + 2), x, y);
    return lee_filtered(aside(tile), x, y, 2 * radius + 1, 0, 1, noise);
}
