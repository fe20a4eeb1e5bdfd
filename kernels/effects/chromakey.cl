// Leaves in `u` how much of the pixel is kept: a ramp in the distance of its chroma from the key.
INLINE void find_matte(vf *u, vf *v, float2 key, float gain, float offset) {
    const vf du = *u - key.x, dv = *v - key.y;
    *u = clamped(sqrt(du * du + dv * dv) * gain + offset, 0.0f, 1.0f);
}

// `hue` is the key's chroma, at a length of 1.
INLINE void remove_spill(vf *u, vf *v, float2 hue, float amount) {
    const vf spill = larger(*u * hue.x + *v * hue.y, 0.0f) * amount;
    *u -= spill * hue.x, *v -= spill * hue.y;
}

INLINE void key_onto_value(vf *v, vf *matte, float behind) { *v = blend(behind, *v, *matte); }

INLINE void key_onto_still(vf *v, vf *matte, Spot at, Plane still) {
    *v = blend(load(still, at.x, at.row), *v, *matte);
}
