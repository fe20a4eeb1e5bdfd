#define DEBAND_PAIRS 8

// Opposite taps count together, so a slope stays where it is, and an edge on one side shuts out
// both. `steps` holds x and y of one tap of each pair. `falloff` is 1 / (2 * threshold^2).
INLINE vf debanded(Tile tile, int x, int y, __global const int *steps, float falloff) {
    const vf centre = tap(tile, x, y);
    vf change = 0.0f;
    UNROLLED for (int k = 0; k < DEBAND_PAIRS; k++) {
        const int apart = steps[2 * k + 1] * tile.pitch + steps[2 * k];
        const vf a = tap(tile, x + apart, y) - centre, b = tap(tile, x - apart, y) - centre;
        change += larger(1.0f - falloff * (a * a + b * b), 0.0f) * (a + b);
    }
    return centre + change * (1.0f / (2 * DEBAND_PAIRS + 1));
}

// Even noise, just short of `width` from its least to its greatest.
INLINE void add_dither(vf *v, Spot at, int stream, float width) {
    const vf level = to_float(CONVERT(noise_bits(at, 0, stream) >> 28, vi));
    *v += (level - 7.5f) * (width / 16);
}
