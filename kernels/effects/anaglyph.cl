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
