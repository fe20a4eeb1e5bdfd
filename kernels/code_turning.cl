// A quarter turn on the lanes of code_lanes.cl. A CPU shuffles cheaply within each quarter of a
// vector, so four square blocks are turned side by side.

#define SIDE (LANES / 4)
typedef int4 __attribute__((aligned(1), may_alias)) quarter;

// Within each quarter, interleaves a half of one vector with that of another.
#define LOW_HALVES(i) i / SIDE * SIDE + i % SIDE / 2 + i % 2 * LANES
#define HIGH_HALVES(i) LOW_HALVES(i) + SIDE / 2

// The codes of SIDE rows from `y` on. `p` is the plane with its axes swapped.
INLINE void load_turned(Plane p, int x, int y, vf *rows) {
    const bool backward = p.walk == BACKWARD;
    vi lines[SIDE], zipped[SIDE];
#define QUARTER(n) *(__global const quarter *)address(p, y + backward * (SIDE - 1), x + i + n * SIDE)
    UNROLLED for (int i = 0; i < SIDE; i++)
        lines[i] = __builtin_astype((int16)(QUARTER(0), QUARTER(1), QUARTER(2), QUARTER(3)), vi);
    UNROLLED for (int round = 1; round < SIDE; round *= 2) {
        UNROLLED for (int i = 0; i < SIDE / 2; i++) {
            const vi a = lines[i], b = lines[i + SIDE / 2];
            zipped[2 * i] = __builtin_shufflevector(a, b, EACH_LANE(LOW_HALVES));
            zipped[2 * i + 1] = __builtin_shufflevector(a, b, EACH_LANE(HIGH_HALVES));
        }
        UNROLLED for (int i = 0; i < SIDE; i++) lines[i] = zipped[i];
    }
    UNROLLED for (int i = 0; i < SIDE; i++) rows[backward ? SIDE - 1 - i : i] = lines[i];
}
