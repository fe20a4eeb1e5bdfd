// Tetrahedral interpolation in a table of RGBA floats: a 3D image on a GPU, else a buffer.

#ifdef CUBE_IS_IMAGE
#define CUBE __read_only image3d_t
#define CUBE_STRIDE(points) 256.0f
__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
INLINE float4 cube_entry(CUBE cube, uint index) {
    return read_imagef(cube, exact, (int4)(index & 255, index >> 8 & 255, index >> 16, 0));
}
#define ENTRY_INDEX(index) truncated(index)
#else
#define CUBE __global const float4 *restrict
#define CUBE_STRIDE(points) (points)
// The index is in bytes, which saves a shift for each corner.
INLINE float4 cube_entry(CUBE cube, uint index) {
    return *(__global const float4 *)((__global const uchar *)cube + index);
}
#define ENTRY_INDEX(index) (truncated(index) << 4)
#endif

#if LANES == 1
INLINE void weigh_corners(CUBE cube, const vi *index, const vf *weight, vf *a, vf *b, vf *c) {
    float4 sum = 0.0f;
    UNROLLED for (int k = 0; k < 4; k++) sum += weight[k] * cube_entry(cube, index[k]);
    *a = sum.x, *b = sum.y, *c = sum.z;
}
#else
// Each corner is fetched whole, four pixels to a vector, and the sums are turned back into lanes.
INLINE void weigh_corners(CUBE cube, const vi *index, const vf *weight, vf *a, vf *b, vf *c) {
    Indices at[4];
    UNROLLED for (int k = 0; k < 4; k++) at[k].all = index[k];
    vf first = 0.0f, second = 0.0f, third = 0.0f, fourth = 0.0f;
#define ENTRIES(i) (vf)(cube_entry(cube, at[k].lane[i]), cube_entry(cube, at[k].lane[i + 4]), \
                        cube_entry(cube, at[k].lane[i + 8]), cube_entry(cube, at[k].lane[i + 12]))
    UNROLLED for (int k = 0; k < 4; k++) {
        first += weight[k].s000044448888cccc * ENTRIES(0);
        second += weight[k].s111155559999dddd * ENTRIES(1);
        third += weight[k].s22226666aaaaeeee * ENTRIES(2);
        fourth += weight[k].s33337777bbbbffff * ENTRIES(3);
    }
#undef ENTRIES
    transpose_fours(&first, &second, &third, &fourth);
    *a = first, *b = second, *c = third;
}
#endif

// Replaces a position in the grid, where red runs fastest, with the table's value there.
INLINE void sample_cube(vf *r, vf *g, vf *b, CUBE cube, float points) {
    const float last = points - 1.0f;
    const vf x = clamped(*r, 0.0f, last), y = clamped(*g, 0.0f, last), z = clamped(*b, 0.0f, last);
    const vf cell_x = smaller(to_float(truncated(x)), last - 1.0f);
    const vf cell_y = smaller(to_float(truncated(y)), last - 1.0f);
    const vf cell_z = smaller(to_float(truncated(z)), last - 1.0f);
    const vf fx = x - cell_x, fy = y - cell_y, fz = z - cell_z;

    // The path from the cell's near corner to its far one takes the axes by falling fraction.
    const vf upper = larger(fx, fy), lower = smaller(fx, fy);
    const vf high = larger(upper, fz), low = smaller(lower, fz);
    const vf middle = larger(lower, smaller(upper, fz));
    const float step_y = CUBE_STRIDE(points), step_z = step_y * step_y;
    const vf first_step = fx == high ? (vf)(1.0f) : fy == high ? (vf)(step_y) : (vf)(step_z);
    const vf last_step = fz == low ? (vf)(step_z) : fy == low ? (vf)(step_y) : (vf)(1.0f);
    const vf near = cell_x + (cell_y * step_y + cell_z * step_z);
    const vf far = near + (1.0f + step_y + step_z);

    const vi index[4] = {ENTRY_INDEX(near), ENTRY_INDEX(near + first_step),
                         ENTRY_INDEX(far - last_step), ENTRY_INDEX(far)};
    const vf weight[4] = {1.0f - high, high - middle, middle - low, low};
    weigh_corners(cube, index, weight, r, g, b);
}
