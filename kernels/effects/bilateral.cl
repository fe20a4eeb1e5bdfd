// A neighbour's weight is (closeness - difference^2)^4, or none where that base is negative.
// Neighbours come in opposite pairs: `steps` holds x and y of one of each.
INLINE vf bilateral_mean(Tile tile, int x, int y, __global const int *steps,
                         __global const float *closeness, int pairs, float own_weight) {
    const vf centre = tap(tile, x, y);
    vf change = 0.0f, total = own_weight;
    for (int k = 0; k < pairs; k++) {
        const int2 step = ((__global const int2 *)steps)[k];
        const int apart = step.y * tile.pitch + step.x;
        vf differences[2], weights[2];
        UNROLLED for (int side = 0; side < 2; side++) {
            differences[side] = tap(tile, side ? x + apart : x - apart, y) - centre;
            const vf base = larger(closeness[k] - differences[side] * differences[side], 0.0f);
            weights[side] = (base * base) * (base * base);
            change += weights[side] * differences[side];
        }
        total += weights[0] + weights[1];
    }
    return centre + change / total;
}
