// Tetrahedral interpolation in a table of RGBA floats: a 3D image on a GPU, else a buffer.
// It is in three steps, which a CPU overlaps far better than one long one.

#ifdef CUBE_IS_IMAGE
#define CUBE __read_only image3d_t
#define CUBE_STEP 1
#define CUBE_SIDE(points) 256
__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
INLINE float4 cube_entry(CUBE cube, uint index, uint further) {
    index += further;
    return read_imagef(cube, exact, (int4)(index & 255, index >> 8 & 255, index >> 16, 0));
}
#else
#define CUBE __global const float4 *restrict
#define CUBE_STEP 16  // Indices are in bytes, which saves a shift for each corner.
#define CUBE_SIDE(points) (points)
INLINE float4 cube_entry(CUBE cube, uint index, uint further) {
    return *(__global const float4 *)((__global const uchar *)cube + further + index);
}
#endif

INLINE int3 cube_steps(int points) {
    return CUBE_STEP * (int3)(1, CUBE_SIDE(points), CUBE_SIDE(points) * CUBE_SIDE(points));
}

// From a position in the grid, where red runs fastest, to a cell and the fractions within it.
// Indices travel between the steps as the bits of floats.
INLINE void find_cell(vf *x, vf *y, vf *z, vf *near, int points) {
    const float inside = as_float(as_int(points - 1.0f) - 1);
    *x = clamped(*x, 0.0f, inside), *y = clamped(*y, 0.0f, inside), *z = clamped(*z, 0.0f, inside);
    const vf cell_x = whole_part(*x), cell_y = whole_part(*y), cell_z = whole_part(*z);
    *x -= cell_x, *y -= cell_y, *z -= cell_z;
    const int3 step = cube_steps(points);
    *near = bits_float(
        truncated(cell_x * (float)step.x + (cell_y * (float)step.y + cell_z * (float)step.z)));
}

// The path from the cell's near corner to its far one takes the axes by falling fraction.
// Sorts the fractions so, and finds the two corners on the way.
INLINE void find_path(vf *x, vf *y, vf *z, vf *near, vf *second, vf *third, int points) {
    const vf upper = larger(*x, *y), lower = smaller(*x, *y);
    const vf high = larger(upper, *z), low = smaller(lower, *z);
    const int3 step = cube_steps(points);
    const vi first_step = *x == high ? (vi)(step.x) : *y == high ? (vi)(step.y) : (vi)(step.z);
    const vi both_steps = *z == low   ? (vi)(step.x + step.y)
                          : *y == low ? (vi)(step.x + step.z)
                                      : (vi)(step.y + step.z);
    *second = bits_float(float_bits(*near) + first_step);
    *third = bits_float(float_bits(*near) + both_steps);
    *y = larger(lower, smaller(upper, *z));
    *x = high, *z = low;
}

// Replaces the sorted fractions with the table's value.
INLINE void weigh_corners(vf *a, vf *b, vf *c, vf *near, vf *second, vf *third, CUBE cube,
                          int points) {
    const int3 step = cube_steps(points);
    const uint far = step.x + step.y + step.z;
    const vf weight[4] = {1.0f - *a, *a - *b, *b - *c, *c};
#define WEIGHED(ENTRIES, lanes, i)                                                   \
    (weight[0] lanes * ENTRIES(near, i, 0) + weight[3] lanes * ENTRIES(near, i, far) + \
     weight[1] lanes * ENTRIES(second, i, 0) + weight[2] lanes * ENTRIES(third, i, 0))
#if LANES == 1
#define ENTRY(index, i, further) cube_entry(cube, as_uint(*index), further)
    const float4 sum = WEIGHED(ENTRY, , 0);
    *a = sum.x, *b = sum.y, *c = sum.z;
#else
    // Each corner is fetched whole, four pixels to a vector, and the sums are turned into lanes.
#define ENTRY(index, i, further) cube_entry(cube, lane_of(index, i), further)
#define FOUR(index, i, further) (vf)(ENTRY(index, i, further), ENTRY(index, i + 4, further), \
                                     ENTRY(index, i + 8, further), ENTRY(index, i + 12, further))
    vf first = WEIGHED(FOUR, .s000044448888cccc, 0), next = WEIGHED(FOUR, .s111155559999dddd, 1);
    vf later = WEIGHED(FOUR, .s22226666aaaaeeee, 2), last = WEIGHED(FOUR, .s33337777bbbbffff, 3);
    transpose_fours(&first, &next, &later, &last);
    *a = first, *b = next, *c = later;
#undef FOUR
#endif
#undef ENTRY
#undef WEIGHED
}
