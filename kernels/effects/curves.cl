// A curve is its value at 0, and then five numbers for each piece: its start, its width and a
// cubic's three factors. Summing every piece's rise beats a look-up on a CPU.
// Up to three values go through together, and so do not wait for each other.
INLINE void along_curve(vf *values, int count, __global const float *curve, int pieces) {
    if (pieces == 0) return;
    vf x[3];
    UNROLLED for (int n = 0; n < count; n++) x[n] = values[n], values[n] = curve[0];
    ROLLED for (int i = 0; i < pieces; i++) {
        __global const float *piece = curve + 1 + 5 * i;
        UNROLLED for (int n = 0; n < count; n++) {
            const vf t = clamped(x[n] - piece[0], 0.0f, piece[1]);
            values[n] += t * (piece[2] + t * (piece[3] + t * piece[4]));
        }
    }
}

INLINE void bend_luma(vf *y, __global const float *curve, int pieces) {
    along_curve(y, 1, curve, pieces);
}

INLINE void bend_channels(vf *r, vf *g, vf *b, Affine to_rgb, __global const float *red,
                          int red_pieces, __global const float *green, int green_pieces,
                          __global const float *blue, int blue_pieces, __global const float *all,
                          int pieces, Affine to_planes) {
    transform(r, g, b, to_rgb);
    vf rgb[3] = {*r, *g, *b};
    along_curve(rgb, 1, red, red_pieces);
    along_curve(rgb + 1, 1, green, green_pieces);
    along_curve(rgb + 2, 1, blue, blue_pieces);
    along_curve(rgb, 3, all, pieces);
    *r = rgb[0], *g = rgb[1], *b = rgb[2];
    transform(r, g, b, to_planes);
}

INLINE vf levelled(vf v, int has_gamma, float exponent) {
    v = clamped(v, 0.0f, 1.0f);
    return has_gamma ? power(v, exponent) : v;
}

// The black and white points are part of the two matrices.
INLINE void set_levels(vf *r, vf *g, vf *b, Affine stretch, int has_gamma, float exponent,
                       Affine to_planes) {
    transform(r, g, b, stretch);
    *r = levelled(*r, has_gamma, exponent);
    *g = levelled(*g, has_gamma, exponent);
    *b = levelled(*b, has_gamma, exponent);
    transform(r, g, b, to_planes);
}
