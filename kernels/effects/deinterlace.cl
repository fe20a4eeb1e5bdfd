// Keeps one field of a frame, and makes the rows between. It works on raw samples, since its
// weights sum to one.

INLINE Plane either(bool first, Plane a, Plane b) {
    a.origin = first ? a.origin : b.origin;
    return a;
}

// Edges repeat the last row of the same field.
INLINE int row_of_field(int y, int height) {
    return y < 0 ? y & 1 : y < height ? y : height - 1 - ((height - 1 - y) & 1);
}

// The taps of a missing sample, each run from the top down: its own field, that field a frame
// before, and the fields just before and after, which have the missing rows.
enum { OWN_TAPS = 0, PAST_TAPS = 4, EARLIER_TAPS = 6, LATER_TAPS = 9, FIELD_TAPS = 12 };

INLINE vf field_tap(Plane now, Plane past, Plane earlier, Plane later, Spot at, int k,
                    bool inside) {
    const Plane p = either(k < EARLIER_TAPS, either(k < PAST_TAPS, now, past),
                           either(k < LATER_TAPS, earlier, later));
    const int down = k < PAST_TAPS      ? 2 * k - 3
                     : k < EARLIER_TAPS ? 2 * (k - PAST_TAPS) - 1
                                        : 2 * (k % 3) - 2;
    const int y = row_of_field(at.y + down, p.height);
    return raw(p, inside ? codes_inside(p, at.x, y) : load_codes(p, at.x, y));
}

INLINE vf missing_sample(const vf *taps, float step, float least_motion) {
    const vf *own = taps + OWN_TAPS, *past = taps + PAST_TAPS;
    const vf *earlier = taps + EARLIER_TAPS, *later = taps + LATER_TAPS;
    const vf woven = 0.5f * (earlier[1] + later[1]);
    const vf detail = 2.0f * woven - 0.5f * ((earlier[0] + later[0]) + (earlier[2] + later[2]));
    const vf motion = 0.85f * magnitude(earlier[1] - later[1]) + least_motion +
                      0.6f * (magnitude(past[0] - own[1]) + magnitude(past[1] - own[2]));
    // Where the missing rows hold fine detail, a guess is poor, and more motion is borne.
    const vf moving = smaller(motion / (magnitude(detail) + step), 1.0f);
    const vf guess = 0.575f * (own[1] + own[2]) - 0.075f * (own[0] + own[3]) + 0.05f * detail;
    return blend(woven, guess, moving);
}

// `first_rows` is the parity of the earlier field's rows, or 2 in a progressive frame, and
// `second` asks for the later field.
// At an end of the clip the frame on the other side stands in for the one that is missing.
INLINE vf deinterlaced(Plane previous, Plane now, Plane next, Spot at, int first_rows, int second,
                       int before, int after, float step) {
    if (first_rows > 1 || (at.y & 1) == (first_rows ^ second)) return load(now, at.x, at.y);
    const Plane past = either(before, previous, next), future = either(after, next, previous);
    const Plane earlier = either(second, now, past), later = either(second, future, now);
    const float least_motion = before + after ? 0.0f : 1e9f;
    if (now.bytes != 4) step /= now.scale;
    if (LANES == 1 || (is_contiguous(now) && is_inside(now, at.x))) {
        vf taps[FIELD_TAPS];
        UNROLLED for (int k = 0; k < FIELD_TAPS; k++)
            taps[k] = field_tap(now, past, earlier, later, at, k, true);
        return normalised(now, missing_sample(taps, step, least_motion));
    }
    // A loop compiles faster, but its array has to lie in memory.
    vf taps[FIELD_TAPS];
    ROLLED for (int k = 0; k < FIELD_TAPS; k++)
        taps[k] = field_tap(now, past, earlier, later, at, k, false);
    return normalised(now, missing_sample(taps, step, least_motion));
}
