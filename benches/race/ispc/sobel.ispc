typedef const uniform uint8 *uniform Row;

static inline int16 smooth(int16 a, int16 b, int16 c) { return a + b + b + c; }

static inline uint8 edge(Row up, Row row, Row down, int left, int x, int right) {
    int16 gx = smooth(up[right], row[right], down[right]) - smooth(up[left], row[left], down[left]);
    int16 gy = smooth(down[left], down[x], down[right]) - smooth(up[left], up[x], up[right]);
    return min((int16)(abs(gx) + abs(gy)), (varying int16)255);
}

static inline uniform uint8 border_edge(Row up, Row row, Row down, uniform int x, uniform int width) {
    uniform int left = max(x - 1, 0), right = min(x + 1, width - 1);
    uniform int gx = (uniform int)up[right] + 2 * row[right] + down[right] - up[left] - 2 * row[left] - down[left];
    uniform int gy = (uniform int)down[left] + 2 * down[x] + down[right] - up[left] - 2 * up[x] - up[right];
    return min(abs(gx) + abs(gy), 255);
}

// A clamped column would make every load a gather, so the first and last are done apart from the rest.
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
