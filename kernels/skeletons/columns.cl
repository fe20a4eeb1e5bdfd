__kernel void $name($parameters) {
    // With 16 rows turned into lanes, resampling across is as cheap as resampling down.
    $planes
    vf turned[$span], block[LANES];
    const int left = get_global_id(0) * $chunk, right = least(left + $chunk, size.x);
    const int top = get_global_id(1) * LANES;
    const int from = $first[left] / LANES * LANES, to = $first[right - 1] + $taps;
    // Each block of `turned` gets its rows first, a whole row at a time, and is turned in place.
    ROLLED for (int j = 0; j < LANES; j++) {
        const int y = least(top + j, size.y - 1), inside = least(to, $width / LANES * LANES);
        for (int x = from; x < inside; x += LANES) {
            const Spot at = spot(x, y, size, field, true);
            $fill_inside
        }
        if (inside < to) {
            const int x = inside;
            const Spot at = spot(x, y, (int2)($width, size.y), field, false);
            $fill
        }
    }
    for (int i = 0; i < to - from; i += LANES) {
        UNROLLED for (int j = 0; j < LANES; j++) block[j] = turned[i + j];
        transpose_block(block, turned + i);
    }
    for (int next = left; next < right; next += LANES) {
        const int x = stepped_back(next, right, $whole);
        vf sums[LANES];
        ROLLED for (int i = 0; i < LANES; i++) {
            const int column = $whole ? x + i : least(x + i, right - 1);
            const vf *samples = turned + ($first[column] - from);
            __global const float *weights = $weights + column * $taps;
            vf sum = 0.0f;
            UNROLLED for (int k = 0; k < $taps; k++) sum += weights[k] * samples[k];
            sums[i] = sum;
        }
        transpose_block(sums, block);
        ROLLED for (int j = 0; j < least(LANES, size.y - top); j++) {
            const Spot at = spot(x, top + j, size, field, $whole);
            $body
        }
    }
}
