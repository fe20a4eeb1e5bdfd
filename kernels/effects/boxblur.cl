// Box sums whose cost does not grow with the radius. Both steps work in place, so that a wide
// margin fits in local memory. A `reach` exceeds the radius, or is 0 to skip that axis.

// Each lane becomes the sum of the lanes up to it.
INLINE vf running_total(vf v) {
#if LANES > 1
    const float4 none = 0.0f;
    v += (vf)(0.0f, v.s0, 0.0f, v.s2, 0.0f, v.s4, 0.0f, v.s6,
              0.0f, v.s8, 0.0f, v.sa, 0.0f, v.sc, 0.0f, v.se);
    v += (vf)(none.xy, v.s11, none.xy, v.s55, none.xy, v.s99, none.xy, v.sdd);
    v += (vf)(none, v.s3333, none, v.sbbbb);
    v += (vf)(none, none, v.s77777777);
#endif
    return v;
}

INLINE vf last_lane(vf v) {
#if LANES > 1
    v = v.sf;
#endif
    return v;
}

// A loop whose turns are shared among all the items of the work-group.
#define FOR_SHARED(i, from, to, step)                                     \
    for (int i = (from) + (ITEM_Y * GROUP_X + ITEM_X) * (step); i < (to); \
         i += GROUP_X * GROUP_Y * (step))

// Leaves the sum of the column around row y in row y - down, and then totals each row.
INLINE void box_sums(Tile tile, int down, int reach_across, int reach_down) {
    const int left = -margin(reach_across), right = margin(tile.width) + margin(reach_across);
    if (reach_down > 0) FOR_SHARED(x, left, right, LANES) {
        vf sum = 0.0f;
        for (int y = -down; y < down; y++) sum += tap(tile, x, y);
        vf leaving = 0.0f;
        for (int y = 0; y < tile.height; y++) {
            sum += tap(tile, x, y + down) - leaving;
            leaving = tap(tile, x, y - down);
            put(tile, x, y - down, sum);
        }
    }
    SYNC;
    if (reach_across > 0) FOR_SHARED(y, -down, tile.height - down, 1) {
        vf total = 0.0f;
        for (int x = left; x < right; x += LANES) {
            const vf part = running_total(tap(tile, x, y));
            put(tile, x, y, total + part);
            total += last_lane(part);
        }
    }
}

INLINE vf box_mean(Tile tile, int x, int y, int across, int down, int reach_across, float share) {
    if (reach_across == 0) return tap(tile, x, y - down) * share;
    return (tap(tile, x + across, y - down) - tap(tile, x - across - 1, y - down)) * share;
}
