// Memory holds codes, and effects see normalised floats.

// One NaN or infinity would spread through every filter. For a vector or a scalar.
#define FINITE(p, v) (!(p).unchecked ? (v) : (v) > FLT_MAX ? (p).scale : (v) >= -FLT_MAX ? (v) : 0.0f)

// Weights that sum to one may be applied to raw samples, and `normalised` once after them.
INLINE vf raw(Plane p, vi codes) {
    return p.bytes == 4 ? FINITE(p, bits_float(codes)) : to_float(codes);
}
INLINE vf normalised(Plane p, vf v) { return p.bytes == 4 ? v : v * p.scale + p.bias; }

INLINE vf load(Plane p, int x, int y) { return normalised(p, raw(p, load_codes(p, x, y))); }
INLINE vf load_inside(Plane p, int x, int y) {
    return normalised(p, raw(p, codes_inside(p, x, y)));
}

// A sample for each lane, each from a place of its own.
INLINE vf gather(Plane p, vi x, vi y) {
    int xs[LANES], ys[LANES], codes[LANES];
    WRITE_LANES(__private, int, xs, x < 0 ? 0 : x < p.width ? x : p.width - 1);
    WRITE_LANES(__private, int, ys, y < 0 ? 0 : y < p.height ? y : p.height - 1);
    UNROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, xs[i], ys[i]);
    return normalised(p, raw(p, READ_LANES(__private, int, codes)));
}

// The chain's one rounding. `coding` is scale, bias and the largest code.
INLINE vi quantised(vf v, float4 coding, vf rounding) {
    return truncated(clamped(v * coding.x + (coding.y + rounding), 0.0f, coding.z));
}

// A 16x16 ordered dither: the bits of x ^ y and y, interleaved and reversed. It is the same in
// every frame, which encoders code cheaply, and leaves values that fit the output alone.
INLINE vf dither(Spot at) {
    const vi mixed = (at.x + IOTA) ^ at.row;
    vi rank = 0;
    UNROLLED for (int bit = 0; bit < 4; bit++)
        rank |= (((mixed >> bit) & 1) * 2 + ((at.row >> bit) & 1)) << (6 - 2 * bit);
    return (to_float(rank) + 0.5f) * (1.0f / 256);
}
