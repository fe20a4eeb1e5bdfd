// Chris Wellons's lowbias32, for a uint or a vu. Whole numbers make it the same on any device.
#define SCRAMBLE_GRAIN(h) \
    (h ^= h >> 16, h *= 0x7feb352du, h ^= h >> 15, h *= 0x846ca68bu, h ^= h >> 16)

// The sum of a hash's four bytes is close to Gaussian, about 510.
INLINE void add_grain(vf *v, Spot at, int frame, int stream, float gain) {
    uint key = (uint)frame * 0x9e3779b9u + (uint)stream;
    SCRAMBLE_GRAIN(key);
    key += (uint)at.row;
    SCRAMBLE_GRAIN(key);
    vu hash = CONVERT(IOTA, vu) + (key + (uint)at.x);
    SCRAMBLE_GRAIN(hash);
    const vu pairs = (hash & 0x00ff00ffu) + ((hash >> 8) & 0x00ff00ffu);
    *v += (to_float(CONVERT((pairs * 0x00010001u) >> 16, vi)) - 510.0f) * gain;
}
