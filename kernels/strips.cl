// For windows that make many rows at once, and so do all their work in `prepare`.

// A strip is one vector wide. A GPU keeps a short one in registers. A CPU has too few registers
// for any, so it loops over a tall one that stays in its first cache.
#if LANES == 1
#define TALL_STRIP 8
#define FOR_STRIP_ROWS(k, count) UNROLLED for (int k = 0; k < (count); k++)
#else
#define TALL_STRIP 32
#define FOR_STRIP_ROWS(k, count) ROLLED for (int k = 0; k < (count); k++)
#endif

// Unlike FOR_BANDS, this keeps every row of a work-group busy in a tile with fewer bands than that.
#define FOR_TALL_STRIPS(x, y, tile)                                                            \
    for (int run = GROUP_X * LANES, runs = (tile.width + run - 1) / run, strip = ITEM_Y, x, y; \
         x = strip % runs * run + ITEM_X, y = strip / runs * TALL_STRIP, y < tile.height;      \
         strip += GROUP_Y)                                                                     \
        if (x < tile.width)

// A GPU's strips are always whole, so that their loops unroll.
INLINE int strip_rows(int whole, int left) { return LANES == 1 ? whole : least(whole, left); }

INLINE Tile moved(Tile tile, int x, int y) {
    tile.origin += y * tile.pitch + x;
    return tile;
}

INLINE vf prepared_result(Tile tile, int x, int y, int index) {
    return tap(layer(tile, index), x, y);
}
