struct Star {
    float x, y, mass;
};

export void gravity(const uniform Star stars[], const uniform float x[], const uniform float y[], uniform float ax[],
                    uniform float ay[], uniform int len, uniform int star_count) {
    foreach (i = 0 ... len) {
        float sum_x = 0, sum_y = 0;
        for (uniform int k = 0; k < star_count; k++) {
            float dx = stars[k].x - x[i], dy = stars[k].y - y[i];
            float squared = dx * dx + dy * dy + 0.01f;
            float pull = stars[k].mass / (squared * sqrt(squared));
            sum_x += dx * pull;
            sum_y += dy * pull;
        }
        ax[i] = sum_x;
        ay[i] = sum_y;
    }
}

export void fir(const uniform float taps[], const uniform float signal[], uniform float out[], uniform int len,
                uniform int tap_count) {
    foreach (i = 0 ... len) {
        float sum = 0;
        for (uniform int k = 0; k < tap_count; k++) {
            sum += taps[k] * signal[i + k];
        }
        out[i] = sum;
    }
}

export void matmul(const uniform float a[], const uniform float b[], uniform int inner, uniform int columns,
                   uniform float product[], uniform int len) {
    for (uniform int row = 0; row < len / columns; row++) {
        foreach (column = 0 ... columns) {
            float sum = 0;
            for (uniform int k = 0; k < inner; k++) {
                sum += a[row * inner + k] * b[k * columns + column];
            }
            product[row * columns + column] = sum;
        }
    }
}

export void matvec(const uniform float vector[], const uniform float matrix[], uniform float out[], uniform int len,
                   uniform int columns) {
    for (uniform int row = 0; row < len; row++) {
        const uniform float *uniform entries = matrix + (uniform int64)row * columns;
        float sum = 0.0f;
        foreach (k = 0 ... columns) {
            sum += entries[k] * vector[k];
        }
        out[row] = reduce_add(sum);
    }
}

export void nearest(const uniform float centres[], const uniform float points[], uniform uint32 labels[],
                    uniform int len, uniform int centre_count) {
    foreach (i = 0 ... len) {
        float x = points[2 * i], y = points[2 * i + 1], least = floatbits(0x7f800000);
        int best = 0;
        for (uniform int k = 0; k < centre_count; k++) {
            float dx = x - centres[2 * k], dy = y - centres[2 * k + 1];
            float square = dx * dx + dy * dy;
            best = square < least ? k : best;
            least = min(square, least);
        }
        labels[i] = best;
    }
}
