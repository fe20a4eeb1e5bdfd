// Stands in for lanes.cl and values.cl where a chain only moves samples and chooses among them.
// Codes then serve as values, and a CPU's vector holds 64 bytes of them. It needs Clang.

#if LANES == 64
#define LANE_CODE uchar
#define EACH_LANE(f) SIXTEEN(f, 0), SIXTEEN(f, 16), SIXTEEN(f, 32), SIXTEEN(f, 48)
#else
#define LANE_CODE ushort
#define EACH_LANE(f) SIXTEEN(f, 0), SIXTEEN(f, 16)
#endif
#define SIXTEEN(f, i) FOUR(f, i), FOUR(f, i + 4), FOUR(f, i + 8), FOUR(f, i + 12)
#define FOUR(f, i) f((i)), f((i + 1)), f((i + 2)), f((i + 3))

#define LANE_VALUE LANE_CODE
typedef JOINED(LANE_CODE, _lanes) vi;
typedef vi vf;
#define IOTA ((vi){EACH_LANE()})

#define float_bits(v) (v)
#define raw(p, codes) (codes)
#define normalised(p, v) (v)
#define load load_codes
#define load_inside codes_inside

INLINE vf smaller(vf a, vf b) { return a < b ? a : b; }
INLINE vf larger(vf a, vf b) { return a > b ? a : b; }
INLINE vi quantised(vf v, float4 coding, float rounding) {
    return LANES == 64 ? v : smaller(v, (LANE_CODE)coding.z);
}

#define MIRRORED(i) LANES - 1 - i
INLINE vi reversed(vi v) { return __builtin_shufflevector(v, v, EACH_LANE(MIRRORED)); }
