// A block is the `across` x `down` luma samples under one chroma sample, as that many vectors.
// Colour effects see the block's chroma at each of its pixels, and their results are averaged
// back. Chroma that they leave alone so comes back exactly, and no softer.

// Before a block's loop over an effect. Unrolling pays where the registers can hold the block.
#if LANES == 1 || (defined(NATIVE_CLANG) && defined(__AVX512F__))
#define EFFECT_LOOP UNROLLED
#else
#define EFFECT_LOOP
#endif

INLINE Spot block_spot(int x, int y, int k, int across, int down, int2 size, int2 field,
                       bool whole) {
    return spot(x * across + k % across * LANES, y * down + k / across, size, field, whole);
}

INLINE void spread(vf chroma, vf *block, int across, int down) {
    block[0] = chroma;
    UNROLLED for (int filled = 1; filled < across; filled *= 2)
        UNROLLED for (int i = filled - 1; i >= 0; i--) {
            const vf whole = block[i];
            block[2 * i] = first_half_doubled(whole);
            block[2 * i + 1] = second_half_doubled(whole);
        }
    UNROLLED for (int k = across; k < across * down; k++) block[k] = block[k - across];
}

// Lanes past the end of a row take its last value, as the edge of a block must.
INLINE vf edge_repeated(vf v, int count) {
    if (LANES == 1 || USUALLY(count >= LANES) || count < 1) return v;
    float lanes[LANES];
    WRITE_LANES(__private, float, lanes, v);
    return IOTA < count ? v : (vf)(lanes[count - 1]);
}

// `count` is the number of luma samples from the block's first column to the end of the row.
INLINE vf averaged(vf *block, int across, int down, int count) {
    UNROLLED for (int i = 0; i < across; i++) {
        UNROLLED for (int j = 1; j < down; j++) block[i] += block[j * across + i];
        if (across > 1) block[i] = edge_repeated(block[i], count - i * LANES);
    }
    UNROLLED for (int left = across / 2; left > 0; left /= 2)
        UNROLLED for (int i = 0; i < left; i++)
            block[i] = evens(block[2 * i], block[2 * i + 1]) + odds(block[2 * i], block[2 * i + 1]);
    return block[0] * (1.0f / (across * down));
}
