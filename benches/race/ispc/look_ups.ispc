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

export void warp(const uniform float image[], uniform int width, uniform int height, uniform float cosine,
                 uniform float sine, uniform float out[]) {
    uniform float centre_x = width / 2.0f, centre_y = height / 2.0f;
    foreach (row = 0 ... height, column = 0 ... width) {
        float dx = column - centre_x, dy = row - centre_y;
        float x = centre_x + cosine * dx - sine * dy, y = centre_y + sine * dx + cosine * dy;
        if (x >= 0 && y >= 0 && x < width - 1 && y < height - 1) {
            int left = (int)x, top = (int)y;
            int at = top * width + left;
            float a = image[at], b = image[at + 1], c = image[at + width], d = image[at + width + 1];
            float upper = a + (x - left) * (b - a), lower = c + (x - left) * (d - c);
            out[row * width + column] = upper + (y - top) * (lower - upper);
        }
    }
}

export void search(const uniform float limits[], const uniform float values[], uniform uint32 ranks[], uniform int len,
                   uniform int limit_count) {
    foreach (i = 0 ... len) {
        int low = 0, high = limit_count;
        float value = values[i];
        while (low < high) {
            int middle = (low + high) >> 1;
            bool is_below = limits[middle] < value;
            low = is_below ? middle + 1 : low;
            high = is_below ? high : middle;
        }
        ranks[i] = low;
    }
}
