// Weighted sums along one axis. Output i takes `taps` samples from first[i] on, which all lie
// in the plane, with weights[i * taps ...].

INLINE vf resample_down(Plane p, Spot at, __global const int *first, __global const float *weights,
                        int taps) {
    const int top = first[at.y];
    weights += at.y * taps;
    vf sum = 0.0f;
    if (USUALLY(at.count >= LANES)) {
        expect(p, at.x, top + taps + 5), expect(p, at.x, top + taps + 6);
        UNROLLED for (int k = 0; k < taps; k++)
            sum += weights[k] * raw(p, codes_inside(p, at.x, top + k));
    } else {
        ROLLED for (int k = 0; k < taps; k++)
            sum += weights[k] * raw(p, load_codes(p, at.x, top + k));
    }
    return normalised(p, sum);
}

// Where every output has the same weights, as in a shift by part of a sample.
INLINE vf slide_across(Plane p, Spot at, int first, __global const float *weights, int taps) {
    const int x = at.x + first, y = within(at.y, p.height);
    vf sum = 0.0f;
    if (is_inside(p, x) && is_inside(p, x + taps - 1)) {
        UNROLLED for (int k = 0; k < taps; k++) sum += weights[k] * raw(p, codes_inside(p, x + k, y));
    } else {
        ROLLED for (int k = 0; k < taps; k++) sum += weights[k] * raw(p, load_codes(p, x + k, y));
    }
    return normalised(p, sum);
}

// The plain form, for a GPU. A CPU uses skeletons/columns.cl unless the taps are too many for it.
INLINE vf resample_across(Plane p, Spot at, __global const int *first,
                          __global const float *weights, int taps, int width) {
    float sums[LANES];
    ROLLED for (int i = 0; i < LANES; i++) {
        const int x = least(at.x + i, width - 1), left = first[x];
        float sum = 0.0f;
        for (int k = 0; k < taps; k++) {
            const int code = read_code(p, left + k, least(at.y, p.height - 1));
            sum += weights[x * taps + k] * (p.bytes == 4 ? FINITE(p, as_float(code)) : (float)code);
        }
        sums[i] = sum;
    }
    return normalised(p, READ_LANES(__private, float, sums));
}

#if LANES > 1
// 16 rows of 16 samples become 16 columns.
INLINE void transpose_block(const vf *rows, vf *turned) {
    __private const float4 *quarters = (__private const float4 *)rows;
    ROLLED for (int quarter = 0; quarter < 4; quarter++) {
#define STACKED(row) (vf)(quarters[4 * (row) + quarter], quarters[4 * (row + 4) + quarter], \
                          quarters[4 * (row + 8) + quarter], quarters[4 * (row + 12) + quarter])
        vf a = STACKED(0), b = STACKED(1), c = STACKED(2), d = STACKED(3);
#undef STACKED
        transpose_fours(&a, &b, &c, &d);
        turned[4 * quarter] = a, turned[4 * quarter + 1] = b;
        turned[4 * quarter + 2] = c, turned[4 * quarter + 3] = d;
    }
}

// The codes of 16 rows from `y` on, as the bits of floats. `p` is the plane with its axes swapped.
INLINE void load_turned(Plane p, int x, int y, vf *rows) {
    vf lines[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) lines[i] = bits_float(codes_inside(p, y, x + i));
    transpose_block(lines, rows);
}
#endif
