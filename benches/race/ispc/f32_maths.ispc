static inline float normal(float x) {
    float t = 1.0f / (1.0f + 0.2316419f * abs(x));
    float polynomial = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212559f + t * 1.3302745f))));
    float tail = 0.3989423f * exp(-0.5f * x * x) * polynomial;
    return x > 0.0f ? 1.0f - tail : tail;
}

export void black_scholes(const uniform float spot[], const uniform float strike[], const uniform float years[],
                          uniform float rate, uniform float volatility, uniform float price[], uniform int len) {
    foreach (i = 0 ... len) {
        float spread = volatility * sqrt(years[i]);
        float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
        price[i] = spot[i] * normal(d1) - strike[i] * exp(-rate * years[i]) * normal(d1 - spread);
    }
}

export void box_muller(const uniform float u[], const uniform float v[], uniform float x[], uniform float y[],
                       uniform int len) {
    foreach (i = 0 ... len) {
        float radius = sqrt(-2.0f * log(u[i]));
        float sine, cosine;
        sincos(6.2831855f * v[i], &sine, &cosine);
        x[i] = radius * cosine;
        y[i] = radius * sine;
    }
}

static inline float srgb_to_linear(float value) {
    return value <= 0.04045f ? value / 12.92f : pow((value + 0.055f) / 1.055f, 2.4f);
}

export void lightness(const uniform float red[], const uniform float green[], const uniform float blue[],
                      uniform float out[], uniform int len) {
    foreach (i = 0 ... len) {
        float r = srgb_to_linear(red[i]), g = srgb_to_linear(green[i]), b = srgb_to_linear(blue[i]);
        float luminance = 0.2126f * r + 0.7152f * g + 0.0722f * b;
        out[i] = luminance > 0.008856f ? 116.0f * pow(luminance, 1.0f / 3.0f) - 16.0f : 903.3f * luminance;
    }
}

export void softmax(const uniform float scores[], uniform int classes, uniform float out[], uniform int len) {
    for (uniform int first = 0; first < len; first += classes) {
        float greatest = floatbits(0xff800000), total = 0.0f;
        foreach (at = first ... first + classes) {
            greatest = max(greatest, scores[at]);
        }
        uniform float row_greatest = reduce_max(greatest);
        foreach (at = first ... first + classes) {
            float weight = exp(scores[at] - row_greatest);
            out[at] = weight;
            total += weight;
        }
        uniform float row_total = reduce_add(total);
        foreach (at = first ... first + classes) {
            out[at] /= row_total;
        }
    }
}
