__kernel void $name($parameters) {
    $planes
    __local vf memory[$layers * $layer_size / LANES];
    Tile tile;
    tile.pitch = $pitch, tile.layer_size = $layer_size;
    tile.origin = (__local LANE_VALUE *)memory + $radius_y * $pitch + margin($radius_x);
    tile.x = get_group_id(0) * $tile_width, tile.y = get_group_id(1) * $tile_height;
    tile.width = least($tile_width, size.x - tile.x);
    tile.height = least($tile_height, size.y - tile.y);

    // Whole bands are filled, so that a window may work on several rows at once.
    // A CPU does the columns from `inner` to `outer` apart, since they need no test of an edge.
    const int left = -margin($radius_x), right = margin(tile.width) + margin($radius_x);
    const int inner = most(left, -tile.x);
    const int outer = least(right, (size.x - tile.x) / LANES * LANES);
    FOR_ROWS(j, -$radius_y, (tile.height + 7) / 8 * 8 + $radius_y) {
        Spot at = spot(0, tile.y + j, size, field, false);
        if ($whole) FOR_COLUMNS(i, inner, outer) {
            at.x = tile.x + i;
            $expect
            $fill_inside
        }
        FOR_COLUMNS(i, left, right) {
            if ($whole && i == inner) {
                if (outer == right) break;
                i = outer;
            }
            at.x = tile.x + i;
            $expect
            $fill
        }
    }
    SYNC;
    $prepare
    FOR_ROWS(j, 0, tile.height) FOR_COLUMNS(from, 0, tile.width) {
        const int i = stepped_back(from, tile.width, $whole);
        const Spot at = spot(tile.x + i, tile.y + j, size, field, $whole);
        $body
    }
}
