// Powers and matrices. The runtimes' own pow, exp2 and log2 are many times slower on a CPU, and
// differ between devices.

// Relative error under 3e-7. Below -126 it gives 2^-126.
INLINE vf power_of_two(vf x) {
    x = clamped(x, -126.0f, 127.0f);
    const vi biased = truncated(x + 127.5f);
    const vf f = x - to_float(biased - 127);
    const vf series =
        1.0f + f * (0.69314718f + f * (0.24022212f + f * (0.055503407f +
               f * (0.0096707683f + f * 0.0013395280f))));
    return series * bits_float(biased << 23);
}

// For positive `x`. Absolute error under 2e-7 near 1, and relative error under 2e-7 elsewhere.
INLINE vf binary_log(vf x) {
    const vi exponent = (float_bits(x) - 0x3f3504f3) >> 23;  // leaves a mantissa around 1
    const vf mantissa = bits_float(float_bits(x) - exponent * (1 << 23));
    const vf t = (mantissa - 1.0f) / (mantissa + 1.0f), square = t * t;
    return to_float(exponent) + t * (2.8853913f + square * (0.96147063f + square * 0.59897388f));
}

// Zero where `x` is not positive.
INLINE vf power(vf x, float exponent) {
    return x > 0.0f ? power_of_two(binary_log(x) * exponent) : 0.0f;
}

// Three rows of a matrix, each with an offset in `w`.
typedef struct {
    float4 row[3];
} Affine;

INLINE Affine affine(float4 first, float4 second, float4 third) {
    Affine m;
    m.row[0] = first, m.row[1] = second, m.row[2] = third;
    return m;
}

INLINE vf combined(float4 row, vf a, vf b, vf c) {
    return a * row.x + (b * row.y + (c * row.z + row.w));
}

INLINE void transform(vf *a, vf *b, vf *c, Affine m) {
    const vf p = *a, q = *b, r = *c;
    *a = combined(m.row[0], p, q, r);
    *b = combined(m.row[1], p, q, r);
    *c = combined(m.row[2], p, q, r);
}

INLINE void scale_and_offset(vf *v, float gain, float offset) { *v = *v * gain + offset; }
