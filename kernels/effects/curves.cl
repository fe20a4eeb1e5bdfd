// A curve is its value at 0, and then five numbers for each piece: its start, its width and a
// cubic's three factors. Summing every piece's rise beats a look-up on a CPU.
INLINE vf along_curve(vf x, __global const float *curve, int pieces) {
    if (pieces == 0) return x;
    vf y = curve[0];
    for (int i = 0; i < pieces; i++) {
        __global const float *piece = curve + 1 + 5 * i;
        const vf t = clamped(x - piece[0], 0.0f, piece[1]);
        y += t * (piece[2] + t * (piece[3] + t * piece[4]));
    }
    return y;
}

INLINE void bend_luma(vf *y, __global const float *curve, int pieces) {
    *y = along_curve(*y, curve, pieces);
}

INLINE void bend_channels(vf *r, vf *g, vf *b, Affine to_rgb, __global const float *red,
                          int red_pieces, __global const float *green, int green_pieces,
                          __global const float *blue, int blue_pieces, __global const float *all,
                          int pieces, Affine to_planes) {
    transform(r, g, b, to_rgb);
    *r = along_curve(along_curve(*r, red, red_pieces), all, pieces);
    *g = along_curve(along_curve(*g, green, green_pieces), all, pieces);
    *b = along_curve(along_curve(*b, blue, blue_pieces), all, pieces);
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
