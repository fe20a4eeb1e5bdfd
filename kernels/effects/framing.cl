// `y` is in the rows of a field, and `top` and `bottom` in those of the frame.
INLINE vf pad(Plane p, Spot at, int x, int y, int top, int bottom, float fill) {
    x = at.x - x;
    if (at.row < top || at.row >= bottom || x <= -LANES || x >= p.width) return fill;
    if (is_inside(p, x)) return load_inside(p, x, within(at.y - y, p.height));
    return x + IOTA >= 0 && x + IOTA < p.width ? load(p, x, at.y - y) : (vf)(fill);
}

INLINE vf slid(Plane p, Spot at, int x, int y) { return load(p, at.x - x, at.y - y); }

INLINE vf eyes_side_by_side(Plane left, Plane right, Spot at) {
    if (at.x + LANES <= left.width) return load(left, at.x, at.y);
    const vf second = load(right, at.x - left.width, at.y);
    if (at.x >= left.width) return second;
    return at.x + IOTA < left.width ? load(left, at.x, at.y) : second;
}

INLINE vf eyes_top_and_bottom(Plane left, Plane right, Spot at) {
    if (at.y < left.height) return load(left, at.x, at.y);
    return load(right, at.x, at.y - left.height);
}

INLINE vf eyes_in_rows(Plane left, Plane right, Spot at) {
    if (at.y % 2) return load(right, at.x, at.y / 2);
    return load(left, at.x, at.y / 2);
}

// `left` and `right` take each eye to its share of R'G'B'.
INLINE void anaglyph(vf *a, vf *b, vf *c, vf *d, vf *e, vf *f, Affine left, Affine right,
                     Affine back) {
    transform(a, b, c, left);
    transform(d, e, f, right);
    *a = clamped(*a + *d, 0.0f, 1.0f);
    *b = clamped(*b + *e, 0.0f, 1.0f);
    *c = clamped(*c + *f, 0.0f, 1.0f);
    transform(a, b, c, back);
}
