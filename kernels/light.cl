// Transfer curves. Signals and light both run from 0 to 1, which for light is the curve's peak.
// The common curves are minimax fits, which take far less work than their formulas.

#define HLG_A 0.17883277f
#define HLG_B 0.28466892f
#define HLG_C 0.55991073f

// Gamma 2.4. The light is within 1e-6, since a matrix may cancel most of it.
INLINE vf video_light(vf signal) {
    const vf s = sqrt(signal);
    return signal * signal *
           (0.0241373872f + s * (1.45360549f + s * (-1.28130713f + s * (1.77706368f +
            s * (-1.62487193f + s * (0.831084016f + s * -0.179712423f))))));
}

// The way back is in two halves, by the signal's logarithm. Nothing cancels after them, so they
// can be rougher than `power`: within 6e-5. A float's bits are nearly its logarithm already.
INLINE vf video_stops(vf light) {
    const vf m = bits_float((float_bits(light) & 0x7fffff) | 0x3f800000);
    const vf rough = to_float(float_bits(light)) * (0x1p-23f / 2.4f) - 53.547038f;
    return rough + m * (1.27923909f + m * (-0.883642092f + m * (0.268818055f - m * 0.0340074483f)));
}

INLINE vf signal_from_stops(vf stops) {
    const vf shifted = stops + 0x1.8p23f, f = stops - (shifted - 0x1.8p23f);
    const vf series =
        1.0f + f * (0.693124181f + f * (0.240240986f + f * (0.0559065369f + f * 0.00958289377f)));
    return bits_float(float_bits(series) + (float_bits(shifted) << 23));
}

INLINE vf video_signal(vf light) { return signal_from_stops(video_stops(light)); }

// In floats PQ's own formula is less exact than this, as its subtractions lose three digits.
INLINE vf pq_light(vf e) {
    const vf above = e * (0.0834908036f + e * (57.4880139f + e * (4471.68611f +
                     e * (16691.5432f + e * (10661.6103f + e * 7901.67531f)))));
    const vf below = 1.0f + e * (1127.13238f + e * (110985.093f + e * (-13310.3207f +
                     e * (-102924.313f + e * 43905.7756f))));
    const vf root = above / below;
    return root * root;
}

INLINE vf pq_signal(vf light) {
    const vf q = sqrt(sqrt(light));
    return q * (0.00408959193f + q * (5.68442679f + q * (1918.18099f + q * 1841.31167f))) /
           (1.0f + q * (45.6545484f + q * (671.195265f + q * (2021.8263f + q * 1025.52789f))));
}

// The scene's light. Its square root is a straight line up to a signal of 0.5.
INLINE vf hlg_light(vf signal) {
    const vf t = larger(signal - 0.5f, 0.0f);
    const vf bend = 1.03516804f + t * (0.96184776f + t * (0.329704241f + t * 0.736450579f));
    const vf root = signal * 0.577350269f + t * t * bend;
    return root * root;
}

INLINE vf hlg_signal(vf scene) {
    const vf bright = binary_log(12.0f * scene - HLG_B) * (HLG_A * 0.693147181f) + HLG_C;
    return scene <= 1.0f / 12 ? sqrt(3.0f * scene) : bright;
}

INLINE vf srgb_light(vf signal) {
    const vf bright = video_light((signal + 0.055f) * (1 / 1.055f));
    return signal <= 0.04045f ? signal * (1 / 12.92f) : bright;
}

INLINE vf srgb_signal(vf light) {
    return light <= 0.0031308f ? light * 12.92f : video_signal(light) * 1.055f - 0.055f;
}

// Exact enough that 8-bit codes come back from floats, even through the dither.
INLINE vf exact_srgb_signal(vf light) {
    return light <= 0.0031308f ? light * 12.92f : power(light, 1 / 2.4f) * 1.055f - 0.055f;
}

// A stage that puts red, green and blue through a curve.
#define ON_CHANNELS(curve) \
    INLINE void to_##curve(vf *r, vf *g, vf *b) { *r = curve(*r), *g = curve(*g), *b = curve(*b); }
ON_CHANNELS(video_light) ON_CHANNELS(video_stops) ON_CHANNELS(signal_from_stops)
ON_CHANNELS(pq_light) ON_CHANNELS(pq_signal) ON_CHANNELS(exact_srgb_signal)
ON_CHANNELS(hlg_light) ON_CHANNELS(hlg_signal) ON_CHANNELS(srgb_light) ON_CHANNELS(srgb_signal)

INLINE void to_power(vf *r, vf *g, vf *b, float exponent) {
    *r = power(*r, exponent), *g = power(*g, exponent), *b = power(*b, exponent);
}

// HLG's OOTF and its inverse. `shape` holds the weights of luminance, and then the exponent.
INLINE void apply_system_gamma(vf *r, vf *g, vf *b, float4 shape) {
    const vf luminance = *r * shape.x + (*g * shape.y + (*b * shape.z + 1e-20f));
    const vf gain = signal_from_stops(video_stops(luminance) * (2.4f * shape.w));
    *r *= gain, *g *= gain, *b *= gain;
}

INLINE void transform_and_clip(vf *r, vf *g, vf *b, Affine m) {
    transform(r, g, b, m);
    *r = clamped(*r, 0.0f, 1.0f), *g = clamped(*g, 0.0f, 1.0f), *b = clamped(*b, 0.0f, 1.0f);
}

// The first and last stages, between the video's planes and three that are all of luma's size.
INLINE void planes_to_rgb(vf *r, vf *g, vf *b, vf *u, vf *v, Affine to_rgb) {
    *g = *u, *b = *v;
    transform_and_clip(r, g, b, to_rgb);
}

INLINE void planes_to_unclipped_rgb(vf *r, vf *g, vf *b, vf *u, vf *v, Affine to_rgb) {
    *g = *u, *b = *v;
    transform(r, g, b, to_rgb);
}

INLINE void rgb_to_planes(vf *y, vf *u, vf *v, vf *g, vf *b, Affine to_planes) {
    *u = *g, *v = *b;
    transform(y, u, v, to_planes);
}

INLINE void transform_chroma(vf *u, vf *v, float4 m) {
    const vf cb = *u, cr = *v;
    *u = cb * m.x + cr * m.y;
    *v = cb * m.z + cr * m.w;
}
