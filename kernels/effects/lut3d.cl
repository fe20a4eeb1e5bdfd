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

INLINE void enter_cube(vf *a, vf *b, vf *c, vf *near, Affine to_grid, int points) {
    transform(a, b, c, to_grid);
    find_cell(a, b, c, near, points);
}

INLINE void weaken(vf *changed, vf *original, float strength) {
    *changed = blend(*original, *changed, strength);
}
