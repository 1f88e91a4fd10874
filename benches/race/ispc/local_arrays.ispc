export void median(const uniform float signal[], uniform float out[], uniform int len) {
    foreach (i = 0 ... len) {
        float sorted[9];
        for (uniform int count = 0; count < 9; count++) {
            float sample = signal[i + count];
            int at = count;
            while (at > 0 && sorted[at - 1] > sample) {
                sorted[at] = sorted[at - 1];
                at--;
            }
            sorted[at] = sample;
        }
        out[i] = sorted[4];
    }
}

export void bezier(const uniform float controls[], const uniform float times[], uniform float out[], uniform int len) {
    foreach (i = 0 ... len) {
        float t = times[i];
        float points[8];
        for (uniform int k = 0; k < 8; k++) {
            points[k] = controls[k];
        }
        for (uniform int level = 1; level < 8; level++) {
            for (uniform int k = 0; k < 8 - level; k++) {
                points[k] = (1.0f - t) * points[k] + t * points[k + 1];
            }
        }
        out[i] = points[0];
    }
}
