// A still's sheets start at (left, top), and have a clear border for loads past their edges.
INLINE bool meets_sheet(Plane sheet, Spot at, int left, int top) {
    return (uint)(at.row - top) < (uint)sheet.height &&
           (uint)(at.x + LANES - 1 - left) < (uint)(sheet.width + LANES - 1);
}

// `paint` is premultiplied by `cover`.
INLINE void paint_over(vf *v, Spot at, Plane paint, Plane cover, int left, int top) {
    if (!meets_sheet(cover, at, left, top)) return;
    const int x = at.x - left, y = at.row - top;
    *v = *v * (1.0f - load(cover, x, y)) + load(paint, x, y);
}

// Video that has alpha of its own counts for less where it is clear.
INLINE void paint_over_alpha(vf *a, vf *b, vf *c, vf *alpha, Spot at, Plane first, Plane second,
                             Plane third, Plane cover, int left, int top) {
    if (!meets_sheet(cover, at, left, top)) return;
    const int x = at.x - left, y = at.row - top;
    const vf covered = load(cover, x, y);
    *alpha += covered * (1.0f - *alpha);
    const vf share = 1.0f / larger(*alpha, 1e-20f);
    *a += (load(first, x, y) - *a * covered) * share;
    *b += (load(second, x, y) - *b * covered) * share;
    *c += (load(third, x, y) - *c * covered) * share;
}
