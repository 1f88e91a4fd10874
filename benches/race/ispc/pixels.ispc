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
