// Lee's filter moves a sample towards the mean of a 5x5 square, by the part of the square's
// variance that noise explains. So it smooths flat areas, and leaves edges and detail.

// Fills layer `spare` with sums of five rows of layer `source`, and the next with their squares'.
INLINE void lee_sums(Tile tile, int source, int spare) {
    const Tile samples = layer(tile, source);
    FOR_BANDS(y, 0, tile.height, 2) FOR_COLUMNS(x, -2, tile.width + 2) {
        vf sum = 0.0f, squares = 0.0f;
        UNROLLED for (int k = -1; k <= 2; k++) {
            const vf sample = tap(samples, x, y + k);
            sum += sample, squares += sample * sample;
        }
        UNROLLED for (int row = 0; row < 2; row++) {
            const vf own = tap(samples, x, row ? y + 3 : y - 2);
            put(layer(tile, spare), x, y + row, sum + own);
            put(layer(tile, spare + 1), x, y + row, squares + own * own);
        }
    }
}

INLINE vf lee_filtered(Tile tile, int x, int y, int source, int spare, vf noise) {
    vf sum = 0.0f, squares = 0.0f;
    UNROLLED for (int k = -2; k <= 2; k++)
        sum += tap(layer(tile, spare), x + k, y), squares += tap(layer(tile, spare + 1), x + k, y);
    const vf mean = sum * (1.0f / 25), variance = squares * (1.0f / 25) - mean * mean;
    return blend(tap(layer(tile, source), x, y), mean, noise / larger(variance, noise));
}
