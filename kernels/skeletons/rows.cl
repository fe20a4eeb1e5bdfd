__kernel void $name($parameters) {
    $planes
    const int2 blocks = $blocks;
    const int top = get_global_id(1) * $rows;
    for (int y = top; y < least(top + $rows, blocks.y); y++)
        for (int x = get_global_id(0) * LANES; x < blocks.x; x += get_global_size(0) * LANES) {
            $body
        }
}
