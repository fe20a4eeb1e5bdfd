// clproc run in.mp4 -o out.mp4 -e kernel:samples/posterize.cl,steps=3

// Flat steps, joined by short ramps so that noise does not flicker between them.
float stepped(float value, int steps) {
    const float scaled = value * steps, below = floor(scaled);
    return (below + smoothstep(0.4f, 0.6f, scaled - below)) / steps;
}

void pixel(float *r, float *g, float *b, int steps = 4 /* 1..64: Steps in each channel. */) {
    *r = stepped(*r, steps);
    *g = stepped(*g, steps);
    *b = stepped(*b, steps);
}
