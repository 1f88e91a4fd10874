export void tone_curve(const uniform uint8 curve[], const uniform uint8 image[], uniform uint8 out[], uniform int len) {
    foreach (i = 0 ... len) {
        out[i] = curve[(int32)image[i]];
    }
}

export void interpolate(const uniform float table[], const uniform float positions[], uniform float out[],
                        uniform int len, uniform int table_len) {
    uniform int last = table_len - 1;
    foreach (i = 0 ... len) {
        float scaled = positions[i] * last;
        int cell = min((int)scaled, last - 1);
        float left = table[cell];
        out[i] = left + (scaled - cell) * (table[cell + 1] - left);
    }
}
