// Moves that are no mere view. They run on codes too.

// The first `count` lanes of one vector, and the rest of another.
INLINE vf spliced(vf first, vf second, int count) {
    return IOTA < (LANE_CODE)within(count, LANES + 1) ? first : second;
}

// `y` is in the rows of a field, and `top` and `bottom` in those of the frame.
INLINE vf pad(Plane p, Spot at, int x, int y, int top, int bottom, float level) {
    const vf fill = (LANE_VALUE)level;
    x = at.x - x;
    if (at.row < top || at.row >= bottom || x <= -LANES || x >= p.width) return fill;
    if (is_inside(p, x)) return load_inside(p, x, within(at.y - y, p.height));
    return spliced(fill, spliced(load(p, x, at.y - y), fill, p.width - x), -x);
}

INLINE vf slid(Plane p, Spot at, int x, int y) { return load(p, at.x - x, at.y - y); }

INLINE vf eyes_side_by_side(Plane left, Plane right, Spot at) {
    if (at.x + LANES <= left.width) return load(left, at.x, at.y);
    const vf second = load(right, at.x - left.width, at.y);
    if (at.x >= left.width) return second;
    return spliced(load(left, at.x, at.y), second, left.width - at.x);
}

INLINE vf eyes_top_and_bottom(Plane left, Plane right, Spot at) {
    if (at.y < left.height) return load(left, at.x, at.y);
    return load(right, at.x, at.y - left.height);
}

INLINE vf eyes_in_rows(Plane left, Plane right, Spot at) {
    if (at.y % 2) return load(right, at.x, at.y / 2);
    return load(left, at.x, at.y / 2);
}
