// Non-local means. An item makes a strip of rows, whose patches share their rows' sums, and keeps
// its totals to itself. So nothing passes between items, and there is no barrier.

// Neighbouring offsets in a row are taken together, since they share most of their loads.
#define NLMEANS_TOGETHER 3
#define NLMEANS_LINES (TALL_STRIP + 8)  // that the widest patches of a strip cover
#define FOR_TOGETHER(n) UNROLLED for (int n = 0; n < NLMEANS_TOGETHER; n++)

// The squared difference between one row of the patches at the origins of two tiles.
INLINE vf patch_row_distance(Tile own, Tile other, int x, int y, int patch) {
    vf sum = 0.0f;
    UNROLLED for (int i = -patch / 2; i <= patch / 2; i++) {
        const vf difference = tap(other, x + i, y) - tap(own, i, y);
        sum += difference * difference;
    }
    return sum;
}

// An offset's weight is x - y * the patches' distance, or none, with x and y from `weights`.
INLINE void add_offsets(Tile own, Tile other, int rows, int patch, __global const float2 *weights,
                        vf *sums, vf *totals) {
    vf lines[NLMEANS_LINES][NLMEANS_TOGETHER], distances[NLMEANS_TOGETHER];
    FOR_STRIP_ROWS(k, rows + patch - 1) {
        vf found[NLMEANS_TOGETHER];
        FOR_TOGETHER(n) found[n] = patch_row_distance(own, other, n, k - patch / 2, patch);
        FOR_TOGETHER(n) lines[k][n] = found[n];
    }
    FOR_TOGETHER(n) {
        distances[n] = lines[0][n];
        UNROLLED for (int k = 1; k < patch - 1; k++) distances[n] += lines[k][n];
    }
    FOR_STRIP_ROWS(row, rows) {
        vf sum = sums[row], total = totals[row];
        FOR_TOGETHER(n) {
            const vf distance = distances[n] + lines[row + patch - 1][n];
            distances[n] = distance - lines[row][n];
            const vf weight = larger(weights[n].x - weights[n].y * distance, 0.0f);
            sum += weight * tap(other, n, row), total += weight;
        }
        sums[row] = sum, totals[row] = total;
    }
}

// `table` has a pair for each offset, row by row. Its rows are padded to whole sets.
INLINE void nlmeans_strips(Tile tile, int patch, int search, __global const float *table) {
    FOR_TALL_STRIPS(x, y, tile) {
        const int rows = strip_rows(TALL_STRIP, tile.height - y);
        __global const float2 *weights = (__global const float2 *)table;
        vf sums[TALL_STRIP], totals[TALL_STRIP];
        FOR_STRIP_ROWS(row, rows) sums[row] = totals[row] = 0.0f;
        ROLLED for (int dy = -search / 2; dy <= search / 2; dy++)
            ROLLED for (int dx = -search / 2; dx <= search / 2; dx += NLMEANS_TOGETHER) {
                const Tile own = moved(tile, x, y), other = moved(own, dx, dy);
                add_offsets(own, other, rows, patch, weights, sums, totals);
                weights += NLMEANS_TOGETHER;
            }
        FOR_STRIP_ROWS(row, rows) put(layer(tile, 1), x, y + row, sums[row] / totals[row]);
    }
}
