// Above mid-grey, light becomes its logarithm, at the same slope.
#define MID_GREY 0.18f
#define LOG_SLOPE (MID_GREY * 0.693147181f)

INLINE void compress_highlights(vf *v) {
    *v = *v > MID_GREY ? MID_GREY + LOG_SLOPE * binary_log(*v * (1 / MID_GREY)) : *v;
}

INLINE void expand_highlights(vf *v) {
    *v = *v > MID_GREY ? MID_GREY * power_of_two((*v - MID_GREY) * (1 / LOG_SLOPE)) : *v;
}
