__kernel void $name($parameters) {
    // With 16 rows turned into lanes, resampling across is as cheap as resampling down.
    $planes
    vf turned[$span], block[LANES];
    const int left = get_global_id(0) * $chunk, right = least(left + $chunk, size.x);
    const int top = get_global_id(1) * LANES;
    const int from = $first[left], to = $first[right - 1] + $taps;
    for (int x = from; x < to; x += LANES) {
        ROLLED for (int j = 0; j < LANES; j++) {
            const Spot at = spot(x, top + j, (int2)(to, size.y), field);
            $fill
        }
        transpose_block(block, turned + (x - from));
    }
    for (int x = left; x < right; x += LANES) {
        vf sums[LANES];
        ROLLED for (int i = 0; i < LANES; i++) {
            const int column = least(x + i, right - 1);
            const vf *samples = turned + ($first[column] - from);
            __global const float *weights = $weights + column * $taps;
            vf sum = 0.0f;
            UNROLLED for (int k = 0; k < $taps; k++) sum += weights[k] * samples[k];
            sums[i] = sum;
        }
        transpose_block(sums, block);
        ROLLED for (int j = 0; j < least(LANES, size.y - top); j++) {
            const Spot at = spot(x, top + j, size, field);
            $body
        }
    }
}
