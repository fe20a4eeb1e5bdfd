// Transfer curves. Signals and light both run from 0 to 1, which for light is the curve's peak.

enum { POWER_CURVE, SRGB_CURVE, PQ_CURVE, HLG_CURVE };

#define LOG2_E 1.44269504f
#define HLG_A 0.17883277f
#define HLG_B 0.28466892f
#define HLG_C 0.55991073f

// PQ's own formula takes two powers, and in floats it loses three digits to cancellation. These
// are minimax fits between a root of the signal and the fourth root of the light.
INLINE vf pq_light(vf signal) {
    const vf s = sqrt(signal);
    const vf above = -0.000366252364f + s * (0.378343863f + s * (11.2995002f +
                     s * (34.0282679f + s * (-6.44374267f + s * -2.37042352f))));
    const vf below =
        1.0f + s * (56.0954229f + s * (212.420075f + s * (-360.75186f + s * 128.127889f)));
    const vf root = above / below, square = root * root;
    return square * square;
}

INLINE vf pq_signal(vf light) {
    const vf q = sqrt(sqrt(light));
    return q * (0.00408959193f + q * (5.68442679f + q * (1918.18099f + q * 1841.31167f))) /
           (1.0f + q * (45.6545484f + q * (671.195265f + q * (2021.8263f + q * 1025.52789f))));
}

INLINE vf hlg_scene(vf signal) {
    const vf rising = bounded_power_of_two(signal * (LOG2_E / HLG_A) - HLG_C * LOG2_E / HLG_A);
    return signal <= 0.5f ? signal * signal * (1.0f / 3) : rising * (1.0f / 12) + HLG_B / 12;
}

INLINE vf hlg_signal(vf scene) {
    const vf bright = binary_log(12.0f * scene - HLG_B) * (HLG_A / LOG2_E) + HLG_C;
    return scene <= 1.0f / 12 ? sqrt(3.0f * scene) : bright;
}

// For `x` up to 1 and exponents from -3 to 3. Its floor saves `power`'s tests of range.
INLINE vf unit_power(vf x, float exponent) {
    return bounded_power_of_two(binary_log(larger(x, 1e-12f)) * exponent);
}

// HLG's OOTF and its inverse. `shape` holds the weights of luminance, and then the exponent.
INLINE void apply_system_gamma(vf *r, vf *g, vf *b, float4 shape) {
    const vf gain = unit_power(*r * shape.x + *g * shape.y + *b * shape.z, shape.w);
    *r *= gain, *g *= gain, *b *= gain;
}

INLINE vf channel_light(vf signal, int curve, float gamma) {
    signal = clamped(signal, 0.0f, 1.0f);
    if (curve == PQ_CURVE) return pq_light(signal);
    if (curve == HLG_CURVE) return hlg_scene(signal);
    if (curve == POWER_CURVE) return unit_power(signal, gamma);
    const vf bright = unit_power((signal + 0.055f) * (1 / 1.055f), 2.4f);
    return signal <= 0.04045f ? signal * (1 / 12.92f) : bright;
}

INLINE vf channel_signal(vf light, int curve, float inverse_gamma) {
    if (curve == PQ_CURVE) return pq_signal(light);
    if (curve == HLG_CURVE) return hlg_signal(light);
    if (curve == POWER_CURVE) return unit_power(light, inverse_gamma);
    return light <= 0.0031308f ? light * 12.92f : unit_power(light, 1 / 2.4f) * 1.055f - 0.055f;
}

INLINE void signal_to_light(vf *r, vf *g, vf *b, int curve, float4 shape) {
    *r = channel_light(*r, curve, shape.w);
    *g = channel_light(*g, curve, shape.w);
    *b = channel_light(*b, curve, shape.w);
    if (curve == HLG_CURVE) apply_system_gamma(r, g, b, shape);
}

INLINE void light_to_signal(vf *r, vf *g, vf *b, int curve, float4 shape) {
    *r = clamped(*r, 0.0f, 1.0f), *g = clamped(*g, 0.0f, 1.0f), *b = clamped(*b, 0.0f, 1.0f);
    if (curve == HLG_CURVE) apply_system_gamma(r, g, b, shape);
    *r = channel_signal(*r, curve, shape.w);
    *g = channel_signal(*g, curve, shape.w);
    *b = channel_signal(*b, curve, shape.w);
}

// From the video's planes to light in other primaries.
INLINE void planes_to_light(vf *a, vf *b, vf *c, Affine to_rgb, int curve, float4 shape,
                            Affine to_primaries) {
    transform(a, b, c, to_rgb);
    signal_to_light(a, b, c, curve, shape);
    transform(a, b, c, to_primaries);
}

INLINE void convert_light(vf *a, vf *b, vf *c, Affine to_rgb, int curve, float4 shape,
                          Affine to_primaries, int new_curve, float4 new_shape, Affine to_planes) {
    planes_to_light(a, b, c, to_rgb, curve, shape, to_primaries);
    light_to_signal(a, b, c, new_curve, new_shape);
    transform(a, b, c, to_planes);
}
