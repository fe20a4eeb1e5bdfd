// What surrounds a user's scalar function.

#if LANES > 1 && defined(NATIVE_CLANG)
// The loop over the lanes is vectorised only if all that it calls is inlined, and it stays a loop.
#define BEGIN_USER_CODE \
    _Pragma("clang attribute push(__attribute__((always_inline)), apply_to = function)")
#define END_USER_CODE _Pragma("clang attribute pop")
#define FOR_LANES(lane) \
    _Pragma("clang loop vectorize_width(16) unroll(disable)") \
    for (int lane = 0; lane < LANES; lane++)
#else
#define BEGIN_USER_CODE
#define END_USER_CODE
#define FOR_LANES(lane) for (int lane = 0; lane < LANES; lane++)
#endif

typedef struct {
    __local const float *centre;
    int pitch, radius;
} UserArea;

INLINE UserArea user_area(Tile tile, int x, int y, int radius) {
    UserArea area;
    area.centre = tile.origin + (long)y * tile.pitch + x;
    area.pitch = tile.pitch, area.radius = radius;
    return area;
}

// Offsets are clamped to the radius, which keeps every read within the tile.
INLINE float user_at(UserArea area, int dx, int dy) {
    const int r = area.radius;
    return area.centre[most(-r, least(dy, r)) * area.pitch + most(-r, least(dx, r))];
}
