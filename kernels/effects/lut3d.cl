// A table of `points` values, interpolated linearly at a position that is clamped to it.
INLINE vf sample_curve(vf position, __global const float *curve, float points) {
    const vf at = clamped(position, 0.0f, points - 1.0f);
    const vi index = truncated(smaller(at, points - 2.0f));
    return blend(look_up(curve, index), look_up(curve + 1, index), at - to_float(index));
}

// `to_grid` takes the planes to positions in three curves, which lie end to end.
INLINE void apply_curves(vf *a, vf *b, vf *c, Affine to_grid, __global const float *curves,
                         int points, Affine onward) {
    transform(a, b, c, to_grid);
    *a = sample_curve(*a, curves, points);
    *b = sample_curve(*b, curves + points, points);
    *c = sample_curve(*c, curves + 2 * points, points);
    transform(a, b, c, onward);
}

// The cube's entries are in the video's own planes already.
INLINE void apply_cube(vf *a, vf *b, vf *c, Affine to_grid, CUBE cube, float points) {
    transform(a, b, c, to_grid);
    sample_cube(a, b, c, cube, points);
}

INLINE void apply_shaped_cube(vf *a, vf *b, vf *c, Affine to_curves, __global const float *curves,
                              int curve_points, Affine to_grid, CUBE cube, float points) {
    apply_curves(a, b, c, to_curves, curves, curve_points, to_grid);
    sample_cube(a, b, c, cube, points);
}

INLINE void weaken(vf *changed, vf *original, float strength) {
    *changed = blend(*original, *changed, strength);
}
