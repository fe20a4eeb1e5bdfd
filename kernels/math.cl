// Powers and matrices. The runtimes' own pow, exp2 and log2 are many times slower on a CPU, and
// differ between devices.

// For `x` from -126 to 127. Relative error under 3e-7.
INLINE vf bounded_power_of_two(vf x) {
    // Adding 1.5 * 2^23 rounds `x` into the low bits, where 127 more makes it an exponent.
    const float shifter = 12582912.0f + 127.0f;
    const vf shifted = x + shifter, f = x - (shifted - shifter);
    const vf series =
        1.0f + f * (0.69314698f + f * (0.24022242f + f * (0.055507338f +
               f * (0.0096715232f + f * 0.0013264757f))));
    return series * bits_float(float_bits(shifted) << 23);
}

// Below -126 it gives 2^-126, and above 127 it gives 2^127.
INLINE vf power_of_two(vf x) { return bounded_power_of_two(clamped(x, -126.0f, 127.0f)); }

// For positive, normal `x`. The error is under 2e-7, or 2e-7 of the result if that is more.
INLINE vf binary_log(vf x) {
    const vi exponent = (float_bits(x) - 0x3f3504f3) >> 23;  // leaves a mantissa around 1
    const vf mantissa = bits_float(float_bits(x) - exponent * (1 << 23));
    const vf t = (mantissa - 1.0f) / (mantissa + 1.0f), square = t * t;
    return to_float(exponent) + t * (2.8853913f + square * (0.96147063f + square * 0.59897388f));
}

// Zero where `x` is not positive. For results up to 1 and exponents from 0.1 to 10, the error is
// under 1e-6.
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
