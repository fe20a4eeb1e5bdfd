// What every program starts with.

// Clang prints its count of warnings straight to stderr, and PoCL does not pass -w on to it.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic ignored "-Wpsabi"  // on 16 floats passed to a built-in without AVX-512
#endif

#define INLINE static inline __attribute__((always_inline))
#define ROLLED _Pragma("unroll 1")
#ifdef NATIVE_CLANG
// Plain `unroll` acts before a count is inlined, and then spoils the loop for good.
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("unroll")
#endif

// Expands its arguments before it joins them.
#define JOINED(a, b) JOINED_AS_IS(a, b)
#define JOINED_AS_IS(a, b) a##b

// READ_LANES and WRITE_LANES move LANES values of a scalar type, at any address.
#if LANES == 1
#define USUALLY(condition) (condition)
#define CONVERT(value, type) ((type)(value))
#define READ_LANES(space, type, address) (*(space const type *)(address))
#define WRITE_LANES(space, type, address, value) (*(space type *)(address) = (type)(value))
#elif defined(NATIVE_CLANG)
// PoCL's own convert_*, vload16, fmin and clamp cost more than the effects that would use them.
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#define CONVERT(value, type) __builtin_convertvector(value, type)
#define LOOSE(type)                                                  \
    typedef type __attribute__((ext_vector_type(LANES))) type##_lanes; \
    typedef type##_lanes __attribute__((aligned(1), may_alias)) type##_loose;
LOOSE(uchar) LOOSE(ushort) LOOSE(int) LOOSE(float)
#define READ_LANES(space, type, address) (*(space const JOINED(type, _loose) *)(address))
#define WRITE_LANES(space, type, address, value) \
    (*(space JOINED(type, _loose) *)(address) = CONVERT(value, JOINED(type, _lanes)))
#else
#define USUALLY(condition) (condition)
#define CONVERT(value, type) JOINED(convert_, type)(value)
#define READ_LANES(space, type, address) vload16(0, (space const type *)(address))
#define WRITE_LANES(space, type, address, value) \
    vstore16(CONVERT(value, JOINED(type, 16)), 0, (space type *)(address))
#endif

INLINE int least(int a, int b) { return a < b ? a : b; }
INLINE int most(int a, int b) { return a > b ? a : b; }
INLINE int within(int i, int count) { return most(least(i, count - 1), 0); }
