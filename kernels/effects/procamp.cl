INLINE void apply_gamma(vf *y, float exponent) { *y = *y > 0.0f ? power(*y, exponent) : *y; }

// Multiplies Cb + i Cr by a complex number.
INLINE void turn_chroma(vf *u, vf *v, float real, float imaginary) {
    const vf cb = *u, cr = *v;
    *u = cb * real - cr * imaginary;
    *v = cb * imaginary + cr * real;
}
