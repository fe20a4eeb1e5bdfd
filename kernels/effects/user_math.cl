// PoCL's own pow, exp, log, sin and cos are calls that keep a loop from being vectorised, and take
// up to a hundred times as long as these. A user's `pow` is compiled as LEAN(pow).

#if LANES > 1 && defined(NATIVE_CLANG)

// The second copy of math.cl, for one lane, has the private names of a user with the tag 0.
#define SCALAR(name) name##_of_user_0
#define LEAN(name) name##_of_user_1
#define OVERLOADED INLINE __attribute__((overloadable))

OVERLOADED float LEAN(exp2)(float x) { return x < -126.0f ? 0.0f : SCALAR(power_of_two)(x); }
OVERLOADED float LEAN(exp)(float x) { return LEAN(exp2)(x * M_LOG2E_F); }

OVERLOADED float LEAN(log2)(float x) {
    return x > 0.0f ? SCALAR(binary_log)(x) : x == 0.0f ? -INFINITY : NAN;
}
OVERLOADED float LEAN(log)(float x) { return LEAN(log2)(x) * M_LN2_F; }
OVERLOADED float LEAN(log10)(float x) { return LEAN(log2)(x) * (M_LN2_F / M_LN10_F); }

OVERLOADED float LEAN(pow)(float x, float exponent) {
    const float size = exponent == 0.0f ? 1.0f : LEAN(exp2)(LEAN(log2)(fabs(x)) * exponent);
    const int whole = (int)exponent;
    const float sign = whole != exponent ? NAN : whole & 1 ? -1.0f : 1.0f;
    return x < 0.0f ? sign * size : size;
}

// sin(x + shift * pi), from the series about the nearest zero. Pi is taken off in three parts, the
// first two so short that their multiples are exact.
INLINE float shifted_sine(float x, float shift) {
    const float zero = floor(x * M_1_PI_F + (shift + 0.5f)), turns = zero - shift;
    const float t = x - turns * 3.140625f - turns * 9.67502594e-4f - turns * 1.50995799e-7f;
    const float s = t * t;
    const float series = t + t * s * (-1.0f / 6 + s * (1.0f / 120 + s * (-1.0f / 5040 +
                         s * (1.0f / 362880 + s * (-1.0f / 39916800)))));
    return SCALAR(clamped)((int)zero & 1 ? -series : series, -1.0f, 1.0f);
}
OVERLOADED float LEAN(sin)(float x) { return shifted_sine(x, 0.0f); }
OVERLOADED float LEAN(cos)(float x) { return shifted_sine(x, 0.5f); }

#define KEEP_BUILT_IN(T) \
    OVERLOADED T LEAN(exp2)(T x) { return exp2(x); } \
    OVERLOADED T LEAN(exp)(T x) { return exp(x); } \
    OVERLOADED T LEAN(log2)(T x) { return log2(x); } \
    OVERLOADED T LEAN(log)(T x) { return log(x); } \
    OVERLOADED T LEAN(log10)(T x) { return log10(x); } \
    OVERLOADED T LEAN(pow)(T x, T exponent) { return pow(x, exponent); } \
    OVERLOADED T LEAN(sin)(T x) { return sin(x); } \
    OVERLOADED T LEAN(cos)(T x) { return cos(x); }
KEEP_BUILT_IN(float2) KEEP_BUILT_IN(float3) KEEP_BUILT_IN(float4)
KEEP_BUILT_IN(float8) KEEP_BUILT_IN(float16)

#else
#define LEAN(name) name
#endif
