// PoCL's built-in functions are calls that keep a user's loop from being vectorised, and take up
// to a hundred times as long as these.

#if LANES > 1 && defined(NATIVE_CLANG)

// The second copy of math.cl, for one lane, has the private names of a user with the tag 0.
#define SCALAR(name) name##_of_user_0
// `enable_if` makes each a preferred overload with a symbol of its own. PoCL's other functions,
// such as tanh and fmod, call the plain symbols, and must find their exact versions there.
#define BUILT_IN static __attribute__((overloadable, always_inline, enable_if(1, "")))

BUILT_IN int min(int a, int b) { return least(a, b); }
BUILT_IN int max(int a, int b) { return most(a, b); }
BUILT_IN int clamp(int x, int low, int high) { return least(most(x, low), high); }
BUILT_IN uint abs(int x) { return x < 0 ? -(uint)x : x; }

BUILT_IN float min(float a, float b) { return SCALAR(smaller)(b, a); }
BUILT_IN float max(float a, float b) { return SCALAR(larger)(b, a); }
BUILT_IN float fmin(float a, float b) { return __builtin_fminf(a, b); }
BUILT_IN float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
BUILT_IN float clamp(float x, float low, float high) { return SCALAR(clamped)(x, low, high); }
BUILT_IN float fabs(float x) { return __builtin_fabsf(x); }
BUILT_IN float floor(float x) { return __builtin_floorf(x); }
BUILT_IN float ceil(float x) { return __builtin_ceilf(x); }
BUILT_IN float trunc(float x) { return __builtin_truncf(x); }
BUILT_IN float round(float x) { return trunc(x + __builtin_copysignf(0.49999997f, x)); }
BUILT_IN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILT_IN float mix(float from, float to, float amount) { return SCALAR(blend)(from, to, amount); }
BUILT_IN float step(float edge, float x) { return x < edge ? 0.0f : 1.0f; }
BUILT_IN float smoothstep(float from, float to, float x) {
    const float t = clamp((x - from) / (to - from), 0.0f, 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

BUILT_IN float exp2(float x) {
    return x < -126.0f ? 0.0f : x < 128.0f ? SCALAR(power_of_two)(x) : x * INFINITY;
}
BUILT_IN float exp(float x) { return exp2(x * M_LOG2E_F); }
BUILT_IN float log2(float x) {
    return x == INFINITY ? x : x > 0.0f ? SCALAR(binary_log)(x) : x == 0.0f ? -INFINITY : NAN;
}
BUILT_IN float log(float x) { return log2(x) * M_LN2_F; }
BUILT_IN float log10(float x) { return log2(x) * (M_LN2_F / M_LN10_F); }

BUILT_IN float pow(float x, float exponent) {
    const float size = exponent == 0.0f ? 1.0f : exp2(log2(fabs(x)) * exponent);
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
    return clamp((int)zero & 1 ? -series : series, -1.0f, 1.0f);
}
BUILT_IN float sin(float x) { return shifted_sine(x, 0.0f); }
BUILT_IN float cos(float x) { return shifted_sine(x, 0.5f); }

#endif
