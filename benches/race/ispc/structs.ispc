struct Particle {
    float x, y, z, vx, vy, vz;
};

struct Rgb {
    uint8 r, g, b;
};

export void bounce(uniform Particle particles[], uniform float gravity, uniform float dt, uniform int len) {
    foreach (i = 0 ... len) {
        Particle p = particles[i];
        p.vy -= gravity * dt;
        p.y += p.vy * dt;
        if (p.y < 0) {
            p.y = -p.y;
            p.vy = -p.vy;
        }
        particles[i].x = p.x + p.vx * dt;
        particles[i].y = p.y;
        particles[i].z = p.z + p.vz * dt;
        particles[i].vy = p.vy;
    }
}

export void grey(const uniform Rgb pixels[], uniform uint8 out[], uniform int len) {
    foreach (i = 0 ... len) {
        uint16 r = pixels[i].r, g = pixels[i].g, b = pixels[i].b;
        out[i] = ((uint16)77 * r + (uint16)150 * g + (uint16)29 * b) >> 8;
    }
}

// A pixel is loaded as one word, and luma has a loop of its own, so that only the colours need gathers.
export void to_yuv420(const uniform uint32 pixels[], uniform int width, uniform int height, uniform uint8 luma[],
                      uniform uint8 u[], uniform uint8 v[]) {
    for (uniform int row = 0; row < height / 2; row++) {
        foreach (at = 2 * row * width ... (2 * row + 2) * width) {
            uint32 p = pixels[at];
            int r = p & 255, g = (p >> 8) & 255, b = (p >> 16) & 255;
            luma[at] = ((66 * r + 129 * g + 25 * b + 128) >> 8) + 16;
        }
        foreach (column = 0 ... width / 2) {
            int r = 0, g = 0, b = 0;
            for (uniform int dy = 0; dy < 2; dy++) {
                for (uniform int dx = 0; dx < 2; dx++) {
                    uint32 p = pixels[(2 * row + dy) * width + 2 * column + dx];
                    r += p & 255;
                    g += (p >> 8) & 255;
                    b += (p >> 16) & 255;
                }
            }
            r >>= 2;
            g >>= 2;
            b >>= 2;
            int at = row * (width / 2) + column;
            u[at] = ((112 * b - 38 * r - 74 * g + 128) >> 8) + 128;
            v[at] = ((112 * r - 94 * g - 18 * b + 128) >> 8) + 128;
        }
    }
}

static inline float row_times(const uniform float row[], float x, float y, float z) {
    return row[0] * x + row[1] * y + row[2] * z + row[3];
}

export void project(const uniform float matrix[], uniform float points[], uniform float out[], uniform int len) {
    uniform float m[16];
    for (uniform int k = 0; k < 16; k++) {
        m[k] = matrix[k];
    }
    uniform int whole = len & -programCount;
    for (uniform int i = 0; i < whole; i += programCount) {
        float x, y, z;
        aos_to_soa3(points + 3 * i, &x, &y, &z);
        float w = row_times(&m[12], x, y, z);
        soa_to_aos3(row_times(m, x, y, z) / w, row_times(&m[4], x, y, z) / w, row_times(&m[8], x, y, z) / w,
                    out + 3 * i);
    }
    foreach (i = whole ... len) {
        float x = points[3 * i], y = points[3 * i + 1], z = points[3 * i + 2];
        for (uniform int row = 0; row < 3; row++) {
            out[3 * i + row] = row_times(&m[4 * row], x, y, z) / row_times(&m[12], x, y, z);
        }
    }
}
