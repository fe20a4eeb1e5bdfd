// clproc run in.mp4 -o out.mp4 -e kernel:samples/emboss.cl,depth=2

float pixel(Area y, float depth = 1 /* 0..10: How deep the relief is. */) {
    return at(y, 0, 0) + depth * (at(y, 1, 1) - at(y, -1, -1));
}
