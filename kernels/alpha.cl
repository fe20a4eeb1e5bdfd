// Light with no alpha, such as a flame's, stays as it is.
INLINE void divide_by_alpha(vf *r, vf *g, vf *b, vf *alpha) {
    const vf gain = 1.0f / (*alpha > 1e-6f ? *alpha : 1.0f);
    *r *= gain, *g *= gain, *b *= gain;
}

INLINE void multiply_by_alpha(vf *r, vf *g, vf *b, vf *alpha) {
    *r *= *alpha, *g *= *alpha, *b *= *alpha;
}
