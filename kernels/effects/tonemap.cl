// Light is in BT.709's primaries here, and 1 is SDR's white.

// Moves a colour towards the grey of its luminance, until every channel has a thousandth of that.
// Stopping short of zero keeps the steep foot of the gamma curve from magnifying noise.
INLINE void desaturate_into_gamut(vf *r, vf *g, vf *b) {
    const vf grey = larger(*r * 0.2126f + *g * 0.7152f + *b * 0.0722f, 1e-20f);
    const vf room = grey * 0.999f;
    const vf kept = room / larger(grey - smaller(smaller(*r, *g), *b), room);
    *r = blend(grey, *r, kept), *g = blend(grey, *g, kept), *b = blend(grey, *b, kept);
}

// From the largest channel's logarithm to that of its result. `knee` holds the logarithm at which
// the curve leaves the diagonal, and one over the stops from there to the peak.
INLINE vf rolled_off(vf stops, float4 knee, float4 rise) {
    const vf t = clamped((stops - knee.x) * knee.y, 0.0f, 1.0f);
    return smaller(stops, knee.x) +
           t * (rise.x + t * (rise.y + t * (rise.z + t * (rise.w + t * (knee.z + t * knee.w)))));
}

// x (a x + b) / (c x^2 + d x + e), up to the peak. `above` holds a, b and the peak.
INLINE vf compressed(vf light, float4 above, float4 below) {
    const vf x = smaller(light, above.z);
    return x * (x * above.x + above.y) / ((x * below.x + below.y) * x + below.z);
}

// The three channels share one gain, which keeps the hue. It is added to the logarithms that the
// gamma curve needs anyway.
INLINE void map_tones(vf *r, vf *g, vf *b, Affine to_rgb, int curve, float4 shape,
                      Affine to_primaries, int has_knee, float4 first, float4 second,
                      Affine to_planes) {
    planes_to_light(r, g, b, to_rgb, curve, shape, to_primaries);
    desaturate_into_gamut(r, g, b);
    const vf red = binary_log(*r), green = binary_log(*g), blue = binary_log(*b);
    const vf top = larger(larger(red, green), blue);
    const vf mapped = has_knee ? rolled_off(top, first, second)
                               : binary_log(compressed(larger(larger(*r, *g), *b), first, second));
    const vf gain = (mapped - top) * (1 / 2.4f);
    *r = bounded_power_of_two(red * (1 / 2.4f) + gain);
    *g = bounded_power_of_two(green * (1 / 2.4f) + gain);
    *b = bounded_power_of_two(blue * (1 / 2.4f) + gain);
    transform(r, g, b, to_planes);
}
