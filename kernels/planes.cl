// Loads and stores of codes.

enum { FORWARD, BACKWARD, STRIDED };

// A view of one channel in a buffer. The last five fields are constants, which fold away.
typedef struct {
    __global uchar *origin;  // of the group that holds the first sample
    long pitch, stride;      // bytes to the next row, and to the next column
    int width, height;
    float scale, bias;  // value = code * scale + bias; for floats, `scale` stands in for infinity
    int bytes;          // of a sample; 4 is a float
    int group;          // bytes from one sample of the channel to the next in memory
    int skip;           // bytes from the start of the group to the sample
    int walk;           // how a row of the view runs through memory
    bool unchecked;     // floats from a file, which need not be finite
} Plane;

// Where the first lane is. In interlaced video `y` counts the rows of one field.
typedef struct {
    int x, y;
    int row;    // in the whole frame
    int count;  // samples from here to the end of the row; none if the row is past the edge
} Spot;

INLINE Plane plane(__global const uchar *buffer, int4 place, int2 size, float2 coding, int bytes,
                   int group, int skip, int walk, bool unchecked) {
    Plane p;
    // The third dimension of a launch counts the frames of a burst.
    p.origin = (__global uchar *)buffer + place.x + (long)get_global_id(2) * place.w;
    p.pitch = place.y;
    p.stride = walk == FORWARD ? group : walk == BACKWARD ? -group : place.z;
    p.width = size.x, p.height = size.y;
    p.scale = coding.x, p.bias = coding.y;
    p.bytes = bytes, p.group = group, p.skip = skip, p.walk = walk, p.unchecked = unchecked;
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

INLINE LANE_CODE all_ones(Plane p) { return (LANE_CODE)(p.bytes == 1 ? 0xff : 0xffff); }

// Whether all the lanes from column `x` on lie in the plane.
INLINE bool is_inside(Plane p, int x) { return USUALLY(x >= 0 && x <= p.width - LANES); }

// The lanes at (x, y), all of which must lie in the plane.
INLINE vi codes_inside(Plane p, int x, int y) {
    if (!is_contiguous(p)) {
        LANE_CODE codes[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, x + i, y);
        return READ_LANES(__private, LANE_CODE, codes);
    }
    __global const uchar *first = address(p, p.walk == BACKWARD ? x + LANES - 1 : x, y);
    vi codes;
    if (p.group == 1) codes = CONVERT(READ_LANES(__global, uchar, first), vi);
    else if (p.group == 2) codes = CONVERT(READ_LANES(__global, ushort, first), vi);
    else codes = CONVERT(READ_LANES(__global, int, first), vi);
    if (p.group != p.bytes) codes = (codes >> (8 * p.skip)) & all_ones(p);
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
    if (LANES == 1 || x <= -LANES || x >= p.width)
        return (LANE_CODE)read_code(p, within(x, p.width), y);
    LANE_CODE codes[LANES];
    ROLLED for (int i = 0; i < LANES; i++) codes[i] = read_code(p, within(x + i, p.width), y);
    return READ_LANES(__private, LANE_CODE, codes);
}

INLINE vi limited(vi codes, LANE_CODE largest) {
    codes = codes < (vi)0 ? (vi)0 : codes;
    return codes < largest ? codes : largest;
}

INLINE void store_codes(Plane p, Spot at, vi codes) {
    if (is_contiguous(p) && p.group == p.bytes && USUALLY(at.count >= LANES)) {
        __global uchar *first = address(p, at.x, at.y);
        expect(p, at.x + 256 / p.bytes, at.y);  // A store waits for its line of the cache too.
        // Limits that change nothing let a CPU narrow with its saturating packs alone.
        if (p.bytes < 4) codes = limited(codes, all_ones(p));
        if (p.bytes == 1) WRITE_LANES(__global, uchar, first, codes);
        else if (p.bytes == 2) WRITE_LANES(__global, ushort, first, codes);
        else WRITE_LANES(__global, int, first, codes);
        return;
    }
    LANE_CODE lanes[LANES];
    WRITE_LANES(__private, LANE_CODE, lanes, codes);
    if (p.group != p.bytes && at.count >= LANES) {
        UNROLLED for (int i = 0; i < LANES; i++) write_code(p, at.x + i, at.y, lanes[i]);
        return;
    }
    ROLLED for (int i = 0; i < least(at.count, LANES); i++) write_code(p, at.x + i, at.y, lanes[i]);
}
