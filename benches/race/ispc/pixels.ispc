export void blend(const uniform uint8 front[], const uniform uint8 back[], const uniform uint8 alpha[],
                  uniform uint8 out[], uniform int len) {
    foreach (i = 0 ... len) {
        uint16 opacity = alpha[i];
        uint16 sum = front[i] * opacity + back[i] * ((uint16)255 - opacity) + (uint16)127;
        out[i] = sum / (uint16)255;
    }
}

export void amplify(const uniform int16 samples[], uniform int16 gain, uniform int16 out[], uniform int len) {
    foreach (i = 0 ... len) {
        out[i] = clamp(((int32)samples[i] * gain) >> 8, -32768l, 32767l);
    }
}

// An array of short vectors would be gathered, so this works on the samples themselves.
export void mix(const uniform int16 a[], const uniform int16 b[], uniform int16 quieter, uniform int16 out[],
                uniform int len) {
    foreach (i = 0 ... 4 * len) {
        out[i] = a[i] / (int16)2 + b[i] / quieter;
    }
}

static inline uniform int mirror(uniform int at, uniform int size) {
    return at < 0 ? -at : at >= size ? 2 * size - 2 - at : at;
}

static inline uniform uint8 border_mean(const uniform uint8 image[], uniform int width, uniform int height,
                                        uniform int radius, uniform int y, uniform int x) {
    uniform uint32 sum = 0, area = (2 * radius + 1) * (2 * radius + 1);
    for (uniform int dy = -radius; dy <= radius; dy++) {
        for (uniform int dx = -radius; dx <= radius; dx++) {
            sum += image[mirror(y + dy, height) * width + mirror(x + dx, width)];
        }
    }
    return (sum + area / 2) / area;
}

// A mirrored column would make every load a gather, so this does the sides apart from the rest.
export void box_blur(const uniform uint8 image[], uniform int width, uniform int height, uniform int radius,
                     uniform uint8 out[]) {
    uniform uint32 area = (2 * radius + 1) * (2 * radius + 1);
    for (uniform int y = 0; y < height; y++) {
        for (uniform int x = 0; x < radius; x++) {
            out[y * width + x] = border_mean(image, width, height, radius, y, x);
            out[y * width + width - 1 - x] = border_mean(image, width, height, radius, y, width - 1 - x);
        }
        foreach (x = radius ... width - radius) {
            uint32 sum = 0;
            for (uniform int dy = -radius; dy <= radius; dy++) {
                const uniform uint8 *uniform row = image + mirror(y + dy, height) * width;
                for (uniform int dx = -radius; dx <= radius; dx++) {
                    sum += row[x + dx];
                }
            }
            out[y * width + x] = (sum + area / 2) / area;
        }
    }
}

// A float's exponent and first fraction bits are the code, and ISPC counts zeros one lane at a time.
export void mu_law(const uniform int16 samples[], uniform uint8 out[], uniform int len) {
    foreach (i = 0 ... len) {
        int sample = samples[i];
        int size = min(abs(sample), 32635) + 0x84;
        int code = (intbits((float)size) >> 19) - ((127 + 7) << 4);
        out[i] = ~((sample < 0 ? 0x80 : 0) | code);
    }
}
