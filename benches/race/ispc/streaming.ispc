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

// Either the loads or the stores can be contiguous, so this is here both ways.
export void transpose(const uniform float matrix[], uniform int rows, uniform int columns, uniform float out[]) {
    foreach (column = 0 ... columns, row = 0 ... rows) {
        out[column * rows + row] = matrix[row * columns + column];
    }
}

export void transpose_2(const uniform float matrix[], uniform int rows, uniform int columns, uniform float out[]) {
    foreach (row = 0 ... rows, column = 0 ... columns) {
        out[column * rows + row] = matrix[row * columns + column];
    }
}
