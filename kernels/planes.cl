// Loads and stores. Memory holds codes; effects see normalised floats.

enum { FORWARD, BACKWARD, STRIDED };

// A view of one channel in a buffer. The last four fields are constants, which fold away.
typedef struct {
    __global uchar *origin;  // of the group that holds the first sample
    long pitch, stride;      // bytes to the next row, and to the next column
    int width, height;
    float scale, bias;  // value = code * scale + bias
    int bytes;          // of a sample; 4 is a float
    int group;          // bytes from one sample of the channel to the next in memory
    int skip;           // bytes from the start of the group to the sample
    int walk;           // how a row of the view runs through memory
} Plane;

// Where the first lane is. In interlaced video `y` counts the rows of one field.
typedef struct {
    int x, y;
    int row;    // in the whole frame
    int count;  // samples from here to the end of the row; none if the row is past the edge
} Spot;

INLINE Plane plane(__global const uchar *buffer, int4 place, int2 size, float2 coding, int bytes,
                   int group, int skip, int walk) {
    Plane p;
    // The third dimension of a launch counts the frames of a burst.
    p.origin = (__global uchar *)buffer + place.x + (long)get_global_id(2) * place.w;
    p.pitch = place.y;
    p.stride = walk == FORWARD ? group : walk == BACKWARD ? -group : place.z;
    p.width = size.x, p.height = size.y;
    p.scale = coding.x, p.bias = coding.y;
    p.bytes = bytes, p.group = group, p.skip = skip, p.walk = walk;
    return p;
}

// A kernel is `whole` if all of its lanes always lie in its planes, which spares it every test of
// an edge. For that, a row's last vector steps back, and makes a few samples a second time.
INLINE int stepped_back(int x, int end, bool whole) { return whole ? least(x, end - LANES) : x; }

// `field` is the number of fields, and which of them this is.
INLINE Spot spot(int x, int y, int2 size, int2 field, bool whole) {
    Spot at;
    at.x = whole ? x : least(x, size.x - 1);
    at.y = whole ? y : within(y, size.y);
    at.row = at.y * field.x + field.y;
    at.count = whole ? LANES : y < size.y ? size.x - x : 0;
    return at;
}

INLINE __global uchar *address(Plane p, int x, int y) {
    return p.origin + y * p.pitch + x * p.stride;
}

INLINE int read_code(Plane p, int x, int y) {
    __global const uchar *sample = address(p, x, y) + p.skip;
    if (p.bytes == 1) return *sample;
    return p.bytes == 2 ? *(__global const ushort *)sample : *(__global const int *)sample;
}

INLINE void write_code(Plane p, int x, int y, int code) {
    __global uchar *sample = address(p, x, y) + p.skip;
    if (p.bytes == 1) *sample = code;
    else if (p.bytes == 2) *(__global ushort *)sample = code;
    else *(__global int *)sample = code;
}

INLINE bool is_contiguous(Plane p) {
    return LANES > 1 && p.walk != STRIDED && (p.group == 1 || p.group == 2 || p.group == 4);
}

// Whether all the lanes from column `x` on lie in the plane.
INLINE bool is_inside(Plane p, int x) { return USUALLY(x >= 0 && x <= p.width - LANES); }

// The lanes at (x, y), all of which must lie in the plane.
INLINE vi codes_inside(Plane p, int x, int y) {
    if (!is_contiguous(p)) {
        int codes[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, x + i, y);
        return READ_LANES(__private, int, codes);
    }
    __global const uchar *first = address(p, p.walk == BACKWARD ? x + LANES - 1 : x, y);
    vi codes;
    if (p.group == 1) codes = CONVERT(READ_LANES(__global, uchar, first), vi);
    else if (p.group == 2) codes = CONVERT(READ_LANES(__global, ushort, first), vi);
    else codes = READ_LANES(__global, int, first);
    if (p.group != p.bytes) codes = (codes >> (8 * p.skip)) & (p.bytes == 1 ? 0xff : 0xffff);
    return p.walk == BACKWARD ? reversed(codes) : codes;
}

// A CPU foresees reads along a row, but not a walk that keeps changing rows.
INLINE void expect(Plane p, int x, int y) {
#if LANES > 1 && defined(NATIVE_CLANG)
    __builtin_prefetch((const void *)(size_t)address(p, x, y));
#endif
}

// Anywhere: edges repeat the last sample.
INLINE vi load_codes(Plane p, int x, int y) {
    y = within(y, p.height);
    if (LANES > 1 && is_inside(p, x)) return codes_inside(p, x, y);
    if (LANES == 1 || x <= -LANES || x >= p.width) return read_code(p, within(x, p.width), y);
    int codes[LANES];
    ROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, within(x + i, p.width), y);
    return READ_LANES(__private, int, codes);
}

// Weights that sum to one may be applied to raw samples, and `normalised` once after them.
INLINE vf raw(Plane p, vi codes) { return p.bytes == 4 ? bits_float(codes) : to_float(codes); }
INLINE vf normalised(Plane p, vf v) { return p.bytes == 4 ? v : v * p.scale + p.bias; }

INLINE vf load(Plane p, int x, int y) { return normalised(p, raw(p, load_codes(p, x, y))); }
INLINE vf load_inside(Plane p, int x, int y) {
    return normalised(p, raw(p, codes_inside(p, x, y)));
}

// A sample for each lane, each from a place of its own.
INLINE vf gather(Plane p, vi x, vi y) {
    int xs[LANES], ys[LANES], codes[LANES];
    WRITE_LANES(__private, int, xs, x < 0 ? 0 : x < p.width ? x : p.width - 1);
    WRITE_LANES(__private, int, ys, y < 0 ? 0 : y < p.height ? y : p.height - 1);
    UNROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, xs[i], ys[i]);
    return normalised(p, raw(p, READ_LANES(__private, int, codes)));
}

INLINE vi limited(vi codes, int largest) {
    codes = codes > 0 ? codes : 0;
    return codes < largest ? codes : largest;
}

INLINE void store_codes(Plane p, Spot at, vi codes) {
    if (is_contiguous(p) && p.group == p.bytes && USUALLY(at.count >= LANES)) {
        __global uchar *first = address(p, at.x, at.y);
        // Limits that change nothing let a CPU narrow with its saturating packs alone.
        if (p.bytes < 4) codes = limited(codes, p.bytes == 1 ? 0xff : 0xffff);
        if (p.bytes == 1) WRITE_LANES(__global, uchar, first, codes);
        else if (p.bytes == 2) WRITE_LANES(__global, ushort, first, codes);
        else WRITE_LANES(__global, int, first, codes);
        return;
    }
    int lanes[LANES];
    WRITE_LANES(__private, int, lanes, codes);
    if (p.group != p.bytes && at.count >= LANES) {
        UNROLLED for (int i = 0; i < LANES; i++) write_code(p, at.x + i, at.y, lanes[i]);
        return;
    }
    ROLLED for (int i = 0; i < least(at.count, LANES); i++) write_code(p, at.x + i, at.y, lanes[i]);
}

// The chain's one rounding. `coding` is scale, bias and the largest code.
INLINE vi quantised(vf v, float4 coding, vf rounding) {
    return truncated(clamped(v * coding.x + (coding.y + rounding), 0.0f, coding.z));
}

// A 16x16 ordered dither: the bits of x ^ y and y, interleaved and reversed. It is the same in
// every frame, which encoders code cheaply, and leaves values that fit the output alone.
INLINE vf dither(Spot at) {
    const vi mixed = (at.x + IOTA) ^ at.row;
    vi rank = 0;
    UNROLLED for (int bit = 0; bit < 4; bit++)
        rank |= (((mixed >> bit) & 1) * 2 + ((at.row >> bit) & 1)) << (6 - 2 * bit);
    return (to_float(rank) + 0.5f) * (1.0f / 256);
}
