// The lane types. All maths is written once over `vf` and `vi`, which hold LANES neighbouring
// samples of a row: 16 on a CPU and one on a GPU.

#define LANE_VALUE float
#define LANE_CODE int

#if LANES == 1

typedef float vf;
typedef int vi;
typedef uint vu;
#define IOTA 0
#define float_bits as_int
#define bits_float as_float

#else

typedef float16 vf;
typedef int16 vi;
typedef uint16 vu;
#define IOTA ((vi)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define float_bits as_int16
#define bits_float as_float16
#define convert_vf convert_float16
#define convert_vi convert_int16
#define convert_vu convert_uint16

#endif

INLINE vf to_float(vi v) { return CONVERT(v, vf); }
INLINE vi truncated(vf v) { return CONVERT(v, vi); }
INLINE vf whole_part(vf v) { return to_float(truncated(v)); }

// A NaN in `a` gives `b`, so `clamped` always lands within its limits.
INLINE vf smaller(vf a, vf b) { return a < b ? a : b; }
INLINE vf larger(vf a, vf b) { return a > b ? a : b; }
INLINE vf clamped(vf v, float low, float high) { return smaller(larger(v, low), high); }
INLINE vf magnitude(vf v) { return bits_float(float_bits(v) & 0x7fffffff); }
INLINE vf blend(vf from, vf to, vf amount) { return from + (to - from) * amount; }

// The column of each lane, when the first is in column `x`.
INLINE vf columns(int x) { return (float)x + to_float(IOTA); }

#if LANES == 1

INLINE vi reversed(vi v) { return v; }
INLINE vf evens(vf first, vf second) { return first; }
INLINE vf odds(vf first, vf second) { return second; }
INLINE vf first_half_doubled(vf v) { return v; }
INLINE vf second_half_doubled(vf v) { return v; }
INLINE vf look_up(__global const float *table, vi index) { return table[index]; }

#else

typedef uint __attribute__((may_alias)) aliased_uint;

INLINE vi reversed(vi v) { return v.sfedcba9876543210; }
// Lane by lane these become one shuffle; with `.even` and `.odd` they are done in halves.
#define EVENS(v) v.s0, v.s2, v.s4, v.s6, v.s8, v.sa, v.sc, v.se
#define ODDS(v) v.s1, v.s3, v.s5, v.s7, v.s9, v.sb, v.sd, v.sf
INLINE vf evens(vf first, vf second) { return (vf)(EVENS(first), EVENS(second)); }
INLINE vf odds(vf first, vf second) { return (vf)(ODDS(first), ODDS(second)); }
#undef EVENS
#undef ODDS
INLINE vf first_half_doubled(vf v) { return v.s0011223344556677; }
INLINE vf second_half_doubled(vf v) { return v.s8899aabbccddeeff; }

// One lane's bits. Through memory that is one load, and `volatile` keeps the compiler from
// extracting it from a register instead.
INLINE uint lane_of(const vf *v, int lane) { return ((const volatile aliased_uint *)v)[lane]; }

INLINE vf look_up(__global const float *table, vi index) {
    const vf at = bits_float(index);
#define FOUR(i) table[lane_of(&at, i)], table[lane_of(&at, i + 1)], table[lane_of(&at, i + 2)], \
                table[lane_of(&at, i + 3)]
    return (vf)(FOUR(0), FOUR(4), FOUR(8), FOUR(12));
#undef FOUR
}

// Transposes each of the four 4x4 blocks that lie side by side in four vectors. The second round
// moves pairs as longs: as floats, the compiler merges the rounds into many more shuffles.
INLINE void transpose_fours(vf *a, vf *b, vf *c, vf *d) {
#define ZIP(p, q, i, j, k, l, m, n, o, r) \
    as_long8((vf)(p.i, q.i, p.j, q.j, p.k, q.k, p.l, q.l, p.m, q.m, p.n, q.n, p.o, q.o, p.r, q.r))
#define LOW(p, q) ZIP(p, q, s0, s1, s4, s5, s8, s9, sc, sd)
#define HIGH(p, q) ZIP(p, q, s2, s3, s6, s7, sa, sb, se, sf)
#define PAIRS(p, q, i, j, k, l) as_float16((long8)(p.i, q.i, p.j, q.j, p.k, q.k, p.l, q.l))
    const vf p = *a, q = *b, r = *c, s = *d;
    const long8 low_pq = LOW(p, q), high_pq = HIGH(p, q), low_rs = LOW(r, s), high_rs = HIGH(r, s);
    *a = PAIRS(low_pq, low_rs, s0, s2, s4, s6);
    *b = PAIRS(low_pq, low_rs, s1, s3, s5, s7);
    *c = PAIRS(high_pq, high_rs, s0, s2, s4, s6);
    *d = PAIRS(high_pq, high_rs, s1, s3, s5, s7);
#undef ZIP
#undef LOW
#undef HIGH
#undef PAIRS
}

#endif
