// The sum of a hash's four bytes is close to Gaussian, about 510.
INLINE void add_grain(vf *v, Spot at, int frame, int stream, float gain) {
    const vu hash = noise_bits(at, frame, stream);
    const vu pairs = (hash & 0x00ff00ffu) + ((hash >> 8) & 0x00ff00ffu);
    *v += (to_float(CONVERT((pairs * 0x00010001u) >> 16, vi)) - 510.0f) * gain;
}
