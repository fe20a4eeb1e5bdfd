// Light is in BT.709's primaries here, and 1 is SDR's white.

// Floats may hold a colour of less than no light, or one so bright that its powers overflow.
INLINE void make_visible(vf *r, vf *g, vf *b, float4 luminance) {
    *r = clamped(*r, -1e6f, 1e6f), *g = clamped(*g, -1e6f, 1e6f), *b = clamped(*b, -1e6f, 1e6f);
    const vf kept = combined(luminance, *r, *g, *b) > 0.0f ? (vf)(1.0f) : (vf)(0.0f);
    *r *= kept, *g *= kept, *b *= kept;
}

// Moves a colour towards the grey of its luminance, until every channel has a thousandth of that.
// Stopping short of zero keeps the steep foot of the gamma curve from magnifying noise.
INLINE void fit_into_gamut(vf *r, vf *g, vf *b, Affine to_bt709) {
    transform(r, g, b, to_bt709);
    const vf grey = *r * 0.2126f + (*g * 0.7152f + (*b * 0.0722f + 1e-20f));
    const vf room = grey * 0.999f;
    const vf kept = room / larger(grey - smaller(smaller(*r, *g), *b), room);
    const vf added = grey - grey * kept;
    *r = *r * kept + added, *g = *g * kept + added, *b = *b * kept + added;
}

// The largest channel follows the curve, and the others keep their share of it. The factors are
// those of `ToneCurve` in tone_curves.py.
INLINE void compress_tones(vf *r, vf *g, vf *b, float8 p, float8 q, float knee, float span) {
    const vf top = larger(larger(*r, *g), *b), straight = smaller(top, knee);
    const vf t = smaller(top - straight, span);
    const vf above = t * (p.s1 + t * (p.s2 + t * (p.s3 + t * (p.s4 + t * (p.s5 + t * p.s6)))));
    const vf below = q.s0 + t * (q.s1 + t * (q.s2 + t * (q.s3 + t * (q.s4 + t * q.s5))));
    const vf gain = (straight * below + above) / (top * below);
    *r *= gain, *g *= gain, *b *= gain;
}
