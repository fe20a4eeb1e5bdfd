__kernel void $name($parameters) {
    // As rows.cl, on a CPU, where a source's rows are this plane's columns.
    $planes
    const int top = get_global_id(1) * $rows;
    for (int from = 0; from < size.x; from += LANES)
        for (int band = top; band < least(top + $rows, size.y); band += $band) {
            const int x = stepped_back(from, size.x, true);
            const int first = least(band, size.y - $band);
            $fill
            ROLLED for (int y = band; y < first + $band; y++) {
                $body
            }
        }
}
