export uniform float dot(const uniform float a[], const uniform float b[], uniform int len) {
    float sum = 0;
    foreach (i = 0 ... len) {
        sum += a[i] * b[i];
    }
    return reduce_add(sum);
}

export uniform uint64 squared_error(const uniform uint8 a[], const uniform uint8 b[], uniform int len) {
    uint64 sum = 0;
    foreach (i = 0 ... len) {
        int32 difference = (int32)a[i] - (int32)b[i];
        sum += (uint32)(difference * difference);
    }
    return reduce_add(sum);
}
