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

export uniform uint32 farthest(const uniform float x[], const uniform float y[], uniform float centre_x,
                               uniform float centre_y, uniform int len) {
    float most = -1.0f;
    int index = 0;
    foreach (i = 0 ... len) {
        float dx = x[i] - centre_x, dy = y[i] - centre_y;
        float squared = dx * dx + dy * dy;
        if (squared >= most) {
            most = squared;
            index = i;
        }
    }
    return reduce_max(most == reduce_max(most) ? index : 0);
}
