// Chris Wellons's lowbias32, for a uint or a vu. Whole numbers make it the same on any device.
#define SCRAMBLE(h) (h ^= h >> 16, h *= 0x7feb352du, h ^= h >> 15, h *= 0x846ca68bu, h ^= h >> 16)

// Random bits for each sample, from its place, its frame and a stream's number alone.
INLINE vu noise_bits(Spot at, int frame, int stream) {
    uint key = (uint)frame * 0x9e3779b9u + (uint)stream;
    SCRAMBLE(key);
    key += (uint)at.row;
    SCRAMBLE(key);
    vu hash = CONVERT(IOTA, vu) + (key + (uint)at.x);
    SCRAMBLE(hash);
    return hash;
}
