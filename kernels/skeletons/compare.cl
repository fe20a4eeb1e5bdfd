__kernel void $name($parameters) {
    $planes
    // One vector more, for the lanes that read past the last layer's end and are then left out.
    __local vf memory[4 * $columns * $rows / LANES + 1];
    Tile tile;
    tile.origin = (__local float *)memory;
    tile.pitch = $columns, tile.layer_size = $columns * $rows;
    tile.width = $columns - 1, tile.height = $rows - 1;
    tile.x = get_group_id(0) * tile.width, tile.y = get_group_id(1) * tile.height;
    const int number = $first + get_group_id(1) * get_num_groups(0) + get_group_id(0);
    compare_tile($a, $b, tile, (int4)($shift_a, $shift_b, $centre, 0), $constants,
                 totals + 3 * number);
}
