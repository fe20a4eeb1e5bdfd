// The least or the greatest value in a rectangle: first down each column, then across.

INLINE vf extreme(vf a, vf b, bool greatest) { return greatest ? larger(a, b) : smaller(a, b); }

// Two rows at a time, whose windows differ in one sample.
INLINE void extremes_down(Tile tile, int radius_across, int radius, bool greatest) {
    const Tile extremes = layer(tile, 1);
    FOR_BANDS(y, 0, tile.height, 2)
        FOR_COLUMNS(x, -margin(radius_across), margin(tile.width) + margin(radius_across)) {
            vf shared = tap(tile, x, y + radius);
            UNROLLED for (int k = 1 - radius; k < radius; k++)
                shared = extreme(shared, tap(tile, x, y + k), greatest);
            put(extremes, x, y, extreme(shared, tap(tile, x, y - radius), greatest));
            put(extremes, x, y + 1, extreme(shared, tap(tile, x, y + radius + 1), greatest));
        }
}

INLINE vf extreme_across(Tile tile, int x, int y, int radius, bool greatest) {
    const Tile extremes = layer(tile, 1);
    vf found = tap(extremes, x, y);
    UNROLLED for (int k = 1; k <= radius; k++) {
        const vf pair = extreme(tap(extremes, x - k, y), tap(extremes, x + k, y), greatest);
        found = extreme(found, pair, greatest);
    }
    return found;
}
