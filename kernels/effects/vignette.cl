// `grid` takes a column and a row to offsets from the centre, with the corners 1 away.
INLINE void darken_corners(vf *v, Spot at, float4 grid, float gain, float offset, float amount) {
    const vf x = columns(at.x) * grid.x + grid.y;
    const float y = at.row * grid.z + grid.w;
    const vf t = clamped(sqrt(x * x + y * y) * gain + offset, 0.0f, 1.0f);
    *v *= 1.0f - t * t * (3.0f * amount - 2.0f * amount * t);
}
