// Lee's filter moves a sample towards the mean of 5x5 samples, by the part of their variance that
// noise explains. So it smooths flat areas, and leaves edges and detail. The samples are `apart`
// rows and columns apart.

// Fills layer `spare` with sums of five rows of layer `source`, and the next with their squares'.
INLINE void lee_sums(Tile tile, int source, int spare, int apart) {
    FOR_ROWS(y, 0, tile.height) FOR_COLUMNS(x, -2 * apart, tile.width + 2 * apart) {
        vf sum = 0.0f, squares = 0.0f;
        UNROLLED for (int k = -2; k <= 2; k++) {
            const vf sample = tap(layer(tile, source), x, y + k * apart);
            sum += sample, squares += sample * sample;
        }
        put(layer(tile, spare), x, y, sum);
        put(layer(tile, spare + 1), x, y, squares);
    }
}

INLINE vf lee_filtered(Tile tile, int x, int y, int source, int spare, int apart, vf noise) {
    vf sum = 0.0f, squares = 0.0f;
    UNROLLED for (int k = -2; k <= 2; k++) {
        sum += tap(layer(tile, spare), x + k * apart, y);
        squares += tap(layer(tile, spare + 1), x + k * apart, y);
    }
    const vf mean = sum * (1.0f / 25), variance = squares * (1.0f / 25) - mean * mean;
    return blend(tap(layer(tile, source), x, y), mean, noise / larger(variance, noise));
}
