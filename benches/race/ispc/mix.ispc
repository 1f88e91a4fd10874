// An array of short vectors would be gathered, so this works on the samples themselves. ISPC divides integers one lane
// at a time, so this divides floats, which is exact for 16 bits.
export void mix(const uniform int16 a[], const uniform int16 b[], uniform int16 quieter, uniform int16 out[],
                uniform int len) {
    foreach (i = 0 ... 4 * len) {
        out[i] = a[i] / (int16)2 + (int16)((float)b[i] / (uniform float)quieter);
    }
}
