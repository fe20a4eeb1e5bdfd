// The squared error and the SSIM of two planes. SSIM is x264's: 8x8 windows, four samples apart,
// so that a window is the sum of four 4x4 cells. A tile holds cells, and a lane is a cell.

// Sums over a cell. In terms of the difference, equal windows give exactly 1, and floats stay
// accurate at 16 bits. Samples are centred on zero, which keeps their squares small.
typedef struct {
    vf sum, difference;  // of a + b, and of a - b
    vf squares;          // of (a + b)^2
    vf low, high;        // of (a - b)^2, split at 16 bits where need be, so that both are exact
} Sums;

INLINE Sums no_sums(void) {
    Sums none;
    none.sum = none.difference = none.squares = none.low = none.high = 0.0f;
    return none;
}

INLINE Sums with_samples(Sums s, vi a, vi b, int bytes, int centre) {
    const vf sum = to_float(a + b - 2 * centre), difference = to_float(a - b);
    s.sum += sum, s.difference += difference, s.squares += sum * sum;
    if (bytes == 1) {
        s.low += difference * difference;
    } else {
        const vu square = CONVERT(a - b, vu) * CONVERT(a - b, vu);
        s.low += to_float(CONVERT(square & 0xffff, vi));
        s.high += to_float(CONVERT(square >> 16, vi));
    }
    return s;
}

// Adds neighbouring lanes, of which the two have twice as many as the result.
INLINE Sums halved(Sums p, Sums q) {
#define PAIRS(member) p.member = evens(p.member, q.member) + odds(p.member, q.member)
    PAIRS(sum), PAIRS(difference), PAIRS(squares), PAIRS(low), PAIRS(high);
#undef PAIRS
    return p;
}

// Floats are compared as 16-bit codes, from 0 to 1.
INLINE vi compared(Plane p, vi codes, int shift) {
    if (p.bytes < 4) return codes >> shift;
    return quantised(raw(p, codes), (float4)(65535, 0, 65535, 0), 0.5f);
}

// Four rows down from (x, y). `coding` holds each plane's unused low bits, and the middle code.
INLINE Sums down_columns(Plane a, Plane b, int x, int y, int4 coding) {
    Sums s = no_sums();
    if (is_inside(a, x) && y + 4 <= a.height) {
        UNROLLED for (int j = 0; j < 4; j++)
            s = with_samples(s, compared(a, codes_inside(a, x, y + j), coding.x),
                             compared(b, codes_inside(b, x, y + j), coding.y), a.bytes, coding.z);
    } else if (x < a.width) {
        // Samples past the edge are made equal. No window takes in their cells.
        ROLLED for (int j = 0; j < least(4, a.height - y); j++) {
            const vi p = compared(a, load_codes(a, x, y + j), coding.x);
            const vi q = compared(b, load_codes(b, x, y + j), coding.y);
            s = with_samples(s, p, x + IOTA < a.width ? q : p, a.bytes, coding.z);
        }
    }
    return s;
}

#if LANES > 1 && defined(NATIVE_CLANG)

// Each lane holds two numbers under 2^15.
INLINE vi sum_of_halves(vi v) { return (v & 0xffff) + (v >> 16); }
INLINE vi squares_of_halves(vi v) {
#ifdef __AVX2__
#define SQUARES(v) as_int8(__builtin_ia32_pmaddwd256(as_short16(v), as_short16(v)))
    return (vi)(SQUARES(v.lo), SQUARES(v.hi));
#undef SQUARES
#else
    return (v & 0xffff) * (v & 0xffff) + (v >> 16) * (v >> 16);
#endif
}

// The same sums where a cell's row is one word, with half the work: two samples share a lane.
// Differences are raised by 256, so that neither half borrows from the other.
INLINE Sums cells_of_bytes(Plane a, Plane b, int x, int y) {
    vi sums = 0, raised = 0, squares = 0, raised_squares = 0;
    UNROLLED for (int j = 0; j < 4; j++) {
        const vi row_a = READ_LANES(__global, int, address(a, x, y + j));
        const vi row_b = READ_LANES(__global, int, address(b, x, y + j));
        UNROLLED for (int shift = 0; shift < 16; shift += 8) {
            const vi p = (row_a >> shift) & 0xff00ff, q = (row_b >> shift) & 0xff00ff;
            const vi sum = p + q, difference = p - q + 0x1000100;
            sums += sum, squares += squares_of_halves(sum);
            raised += difference, raised_squares += squares_of_halves(difference);
        }
    }
    const vi sum = sum_of_halves(sums) - 16 * 256, difference = sum_of_halves(raised) - 16 * 256;
    Sums s = no_sums();
    s.sum = to_float(sum), s.difference = to_float(difference);
    s.squares = to_float(squares - 512 * sum - 16 * 65536);
    s.low = to_float(raised_squares - 512 * difference - 16 * 65536);
    return s;
}

#endif

// The cell whose first sample is (x, y), and those to its right. Unrolled, the loop is no faster
// and takes seconds to compile.
INLINE Sums cells(Plane a, Plane b, int x, int y, int4 coding) {
#if LANES > 1 && defined(NATIVE_CLANG)
    if (a.group == 1 && b.group == 1 && is_inside(a, x + 3 * LANES) && y + 4 <= a.height)
        return cells_of_bytes(a, b, x, y);
#endif
    Sums s[4];
    ROLLED for (int k = 0; k < 4; k++) s[k] = down_columns(a, b, x + k * LANES, y, coding);
    return halved(halved(s[0], s[1]), halved(s[2], s[3]));
}

INLINE vf over_window(Tile tile, int index, int x, int y) {
    const Tile t = layer(tile, index);
    return (tap(t, x, y) + tap(t, x + 1, y)) + (tap(t, x, y + 1) + tap(t, x + 1, y + 1));
}

// 1 - SSIM, which sums with less rounding. `constants` are C1 and C2, scaled as the sums are.
INLINE vf dissimilarity(Tile tile, int x, int y, int centre, float2 constants) {
    const vf centred = over_window(tile, 0, x, y), sum = centred + 128.0f * centre;
    const vf difference = over_window(tile, 1, x, y), apart = difference * difference;
    // In a flat window these nearly cancel, so the square must not be rounded first.
    const vf spread_of_sum = fma(-centred, centred, 64.0f * over_window(tile, 2, x, y));
    const vf spread_apart = 64.0f * over_window(tile, 3, x, y) - apart;
    const vf light = apart / (0.5f * (sum * sum + apart) + constants.x);
    const vf structure = spread_apart / (0.5f * (spread_of_sum + spread_apart) + constants.y);
    return light + structure - light * structure;
}

// Writes the tile's totals as three words: the squared error's two halves, and the dissimilarity.
// The tile's last row and column of cells are there for its windows, and count in the next tile.
INLINE void compare_tile(Plane a, Plane b, Tile tile, int4 coding, float2 constants,
                         __global uint *totals) {
    vi low = 0, high = 0;
    FOR_ROWS(j, 0, least(tile.height + 1, (a.height + 3) / 4 - tile.y))
        FOR_COLUMNS(i, 0, least(tile.width + 1, (a.width + 3) / 4 - tile.x)) {
            const Sums s = cells(a, b, 4 * (tile.x + i), 4 * (tile.y + j), coding);
            put(layer(tile, 0), i, j, s.sum);
            put(layer(tile, 1), i, j, s.difference);
            put(layer(tile, 2), i, j, s.squares);
            put(layer(tile, 3), i, j, a.bytes == 1 ? s.low : s.high * 65536.0f + s.low);
            const int own = j < tile.height ? tile.width : 0;
            low += i + IOTA < own ? truncated(s.low) : 0;
            high += i + IOTA < own ? truncated(s.high) : 0;
        }
    SYNC;
    vf unlike = 0.0f;
    const int across = least(tile.width, a.width / 4 - 1 - tile.x);
    FOR_ROWS(j, 0, least(tile.height, a.height / 4 - 1 - tile.y)) FOR_COLUMNS(i, 0, across)
        unlike += i + IOTA < across ? dissimilarity(tile, i, j, coding.z, constants) : 0.0f;
    SYNC;

    const int count = GROUP_X * GROUP_Y * LANES, mine = (ITEM_Y * GROUP_X + ITEM_X) * LANES;
    __local int *lows = (__local int *)layer(tile, 0).origin;
    __local int *highs = (__local int *)layer(tile, 1).origin;
    WRITE_LANES(__local, int, lows + mine, low);
    WRITE_LANES(__local, int, highs + mine, high);
    put(layer(tile, 2), mine, 0, unlike);
    SYNC;
    if (mine == 0) {
        ulong error = 0;
        float total = 0.0f;
        ROLLED for (int i = 0; i < count; i++) {
            error += lows[i] + ((ulong)highs[i] << 16);
            total += layer(tile, 2).origin[i];
        }
        totals[0] = (uint)error, totals[1] = (uint)(error >> 32), totals[2] = as_uint(total);
    }
}
