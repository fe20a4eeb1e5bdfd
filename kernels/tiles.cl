// A tile is a work-group's part of a plane, with a margin, in local memory. Windows
// read it with no thought of edges. On a CPU the work-group is one work-item.

typedef struct {
    __local LANE_VALUE *origin;  // the first sample within the margin
    int pitch, layer_size;       // in samples
    int width, height;           // within the margin
    int x, y;                    // of the origin, in the plane
} Tile;

#if LANES == 1
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM_X ((int)get_local_id(0))
#define ITEM_Y ((int)get_local_id(1))
#else
#define SYNC
#define ITEM_X 0
#define ITEM_Y 0
#endif

// Loops that the work-group shares. Put SYNC between writing a layer and reading it.
#define FOR_COLUMNS(x, from, to) for (int x = (from) + ITEM_X; x < (to); x += GROUP_X * LANES)
#define FOR_ROWS(y, from, to) for (int y = (from) + ITEM_Y; y < (to); y += GROUP_Y)
// Bands of `rows` rows; a tile has room for whole bands of up to 8.
#define FOR_BANDS(y, from, to, rows) \
    for (int y = (from) + ITEM_Y * (rows); y < (to); y += GROUP_Y * (rows))

// A margin of `radius` columns, rounded up to whole vectors.
INLINE int margin(int radius) { return (radius + LANES - 1) / LANES * LANES; }

// The window's sources come first, and then its scratch layers.
INLINE Tile layer(Tile tile, int index) {
    tile.origin += index * tile.layer_size;
    return tile;
}

INLINE vf tap(Tile tile, int x, int y) {
    return READ_LANES(__local, LANE_VALUE, tile.origin + ((long)y * tile.pitch + x));
}

// The same as tap(tile, x - left, y), where `left` is a constant. With AVX-512 that load would span
// two lines of the cache, and a shuffle of two aligned vectors costs less.
INLINE vf tap_left(Tile tile, int x, int y, int left) {
#if LANES == 16 && defined(NATIVE_CLANG) && defined(__AVX512F__)
    if (left > 0 && left < LANES) {
        const vf before = tap(tile, x - LANES, y), own = tap(tile, x, y);
        vf lanes;
        UNROLLED for (int i = 0; i < LANES; i++)
            lanes[i] = i < left ? before[LANES - left + i] : own[i - left];
        return lanes;
    }
#endif
    return tap(tile, x - left, y);
}

INLINE void put(Tile tile, int x, int y, vf v) {
    WRITE_LANES(__local, LANE_VALUE, tile.origin + ((long)y * tile.pitch + x), v);
}
