__kernel void $name($parameters) {
    $planes
    const int2 blocks = $blocks;
    const int top = get_global_id(1) * $rows;
    const int step = LANES > 1 ? LANES : get_global_size(0);
    for (int y = top; y < least(top + $rows, blocks.y); y++)
        for (int from = get_global_id(0) * LANES; from < blocks.x; from += step) {
            const int x = stepped_back(from, blocks.x, $whole);
            $body
        }
}
