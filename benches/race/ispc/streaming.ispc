export void saxpy(uniform float a, const uniform float x[], uniform float y[], uniform int len) {
    foreach (i = 0 ... len) {
        y[i] += a * x[i];
    }
}

export void triad(uniform double scale, const uniform double b[], const uniform double c[], uniform double a[],
                  uniform int len) {
    foreach (i = 0 ... len) {
        a[i] = b[i] + scale * c[i];
    }
}
