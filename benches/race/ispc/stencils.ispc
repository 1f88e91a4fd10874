// A clamped index would make every load a gather, so each of these does its borders apart from the rest.

static inline uniform float smooth_end(const uniform float signal[], uniform int i, uniform int last) {
    uniform float near = signal[max(i - 1, 0)] + signal[min(i + 1, last)];
    uniform float far = signal[max(i - 2, 0)] + signal[min(i + 2, last)];
    return 0.375f * signal[i] + 0.25f * near + 0.0625f * far;
}

export void smooth(const uniform float signal[], uniform float out[], uniform int len) {
    for (uniform int i = 0; i < 2; i++) {
        out[i] = smooth_end(signal, i, len - 1);
        out[len - 1 - i] = smooth_end(signal, len - 1 - i, len - 1);
    }
    foreach (i = 2 ... len - 2) {
        float near = signal[i - 1] + signal[i + 1], far = signal[i - 2] + signal[i + 2];
        out[i] = 0.375f * signal[i] + 0.25f * near + 0.0625f * far;
    }
}

typedef const uniform uint8 *uniform Row;

static inline int16 weigh(int16 a, int16 b, int16 c) { return a + b + b + c; }
static inline uniform int16 weigh(uniform int16 a, uniform int16 b, uniform int16 c) { return a + b + b + c; }

static inline uint8 edge(Row up, Row row, Row down, int left, int x, int right) {
    int16 gx = weigh(up[right], row[right], down[right]) - weigh(up[left], row[left], down[left]);
    int16 gy = weigh(down[left], down[x], down[right]) - weigh(up[left], up[x], up[right]);
    return min((int16)(abs(gx) + abs(gy)), (varying int16)255);
}

static inline uniform uint8 border_edge(Row up, Row row, Row down, uniform int x, uniform int width) {
    uniform int left = max(x - 1, 0), right = min(x + 1, width - 1);
    uniform int gx = weigh(up[right], row[right], down[right]) - weigh(up[left], row[left], down[left]);
    uniform int gy = weigh(down[left], down[x], down[right]) - weigh(up[left], up[x], up[right]);
    return min(abs(gx) + abs(gy), 255);
}

export void sobel(const uniform uint8 image[], uniform int width, uniform int height, uniform uint8 edges[],
                  uniform int len) {
    for (uniform int y = 0; y < height; y++) {
        Row up = image + max(y - 1, 0) * width;
        Row row = image + y * width;
        Row down = image + min(y + 1, height - 1) * width;
        uniform uint8 *uniform out = edges + y * width;
        out[0] = border_edge(up, row, down, 0, width);
        out[width - 1] = border_edge(up, row, down, width - 1, width);
        foreach (x = 1 ... width - 1) {
            out[x] = edge(up, row, down, x - 1, x, x + 1);
        }
    }
}

export void heat(const uniform float now[], uniform int width, uniform int height, uniform int depth,
                 uniform float rate, uniform float next[]) {
    uniform int plane = width * height;
    for (uniform int z = 0; z < depth; z++) {
        for (uniform int y = 0; y < height; y++) {
            uniform int first = (z * height + y) * width;
            uniform int last = first + width - 1;
            if (y == 0 || z == 0 || y == height - 1 || z == depth - 1) {
                foreach (at = first ... last + 1) {
                    next[at] = now[at];
                }
                continue;
            }
            next[first] = now[first];
            next[last] = now[last];
            foreach (at = first + 1 ... last) {
                float around =
                    now[at - 1] + now[at + 1] + now[at - width] + now[at + width] + now[at - plane] + now[at + plane];
                next[at] = now[at] + rate * (around - 6.0f * now[at]);
            }
        }
    }
}

static inline uniform uint8 border_cell(Row up, Row row, Row down, uniform int left, uniform int x, uniform int right) {
    uniform uint8 around = up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
    return around == 3 || (around == 2 && row[x] == 1) ? 1 : 0;
}

export void life(const uniform uint8 board[], uniform int width, uniform int height, uniform uint8 next[]) {
    for (uniform int y = 0; y < height; y++) {
        Row up = board + (y + height - 1) % height * width;
        Row row = board + y * width;
        Row down = board + (y + 1) % height * width;
        uniform uint8 *uniform out = next + y * width;
        out[0] = border_cell(up, row, down, width - 1, 0, 1);
        out[width - 1] = border_cell(up, row, down, width - 2, width - 1, 0);
        foreach (x = 1 ... width - 1) {
            uint8 around = up[x - 1] + up[x] + up[x + 1] + row[x - 1] + row[x + 1] + down[x - 1] + down[x] + down[x + 1];
            uint8 cell = row[x];
            out[x] = around == (uint8)3 ? (uint8)1 : around == (uint8)2 ? cell : (uint8)0;
        }
    }
}

// Two pixels are loaded as one word, so that nothing is gathered.
export void shrink(const uniform uint16 pairs[], uniform int width, uniform int height, uniform uint8 out[]) {
    uniform int half = width / 2;
    for (uniform int y = 0; y < height / 2; y++) {
        foreach (x = 0 ... half) {
            uint16 upper = pairs[2 * y * half + x], lower = pairs[(2 * y + 1) * half + x];
            uint16 sum = (upper & (uint16)255) + (upper >> 8) + (lower & (uint16)255) + (lower >> 8);
            out[y * half + x] = (uint16)(sum + (uint16)2) >> 2;
        }
    }
}
