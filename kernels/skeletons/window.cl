__kernel void $name($parameters) {
    $planes
    __local vf memory[$layers * $layer_size / LANES];
    Tile tile;
    tile.pitch = $pitch, tile.layer_size = $layer_size;
    tile.origin = (__local float *)memory + $radius_y * $pitch + margin($radius_x);
    tile.x = get_group_id(0) * $tile_width, tile.y = get_group_id(1) * $tile_height;
    tile.width = least($tile_width, size.x - tile.x);
    tile.height = least($tile_height, size.y - tile.y);

    // Whole bands are filled, so that a window may work on several rows at once.
    FOR_ROWS(j, -$radius_y, (tile.height + 7) / 8 * 8 + $radius_y)
        FOR_COLUMNS(i, -margin($radius_x), margin(tile.width) + margin($radius_x)) {
            Spot at = spot(0, tile.y + j, size, field);
            at.x = tile.x + i;
            $expect
            $fill
        }
    SYNC;
    $prepare
    FOR_ROWS(j, 0, tile.height) FOR_COLUMNS(i, 0, tile.width) {
        const Spot at = spot(tile.x + i, tile.y + j, size, field);
        $body
    }
}
