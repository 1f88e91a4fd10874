// A gang can take a row for each lane, or share one row. Each kernel on compressed rows is here both ways.

export void spmv(const uniform int starts[], const uniform int columns[], const uniform float values[],
                 const uniform float x[], uniform float y[], uniform int len) {
    foreach (row = 0 ... len) {
        float sum = 0;
        int end = starts[row + 1];
        for (int k = starts[row]; k < end; k++) {
            sum += values[k] * x[columns[k]];
        }
        y[row] = sum;
    }
}

export void spmv_2(const uniform int starts[], const uniform int columns[], const uniform float values[],
                   const uniform float x[], uniform float y[], uniform int len) {
    for (uniform int row = 0; row < len; row++) {
        float sum = 0;
        foreach (k = starts[row] ... starts[row + 1]) {
            sum += values[k] * x[columns[k]];
        }
        y[row] = reduce_add(sum);
    }
}

export void least_label(const uniform int starts[], const uniform int neighbours[], const uniform uint32 labels[],
                        uniform uint32 next[], uniform int len) {
    foreach (node = 0 ... len) {
        uint32 least = labels[node];
        int end = starts[node + 1];
        for (int k = starts[node]; k < end; k++) {
            least = min(least, labels[neighbours[k]]);
        }
        next[node] = least;
    }
}

export void least_label_2(const uniform int starts[], const uniform int neighbours[], const uniform uint32 labels[],
                          uniform uint32 next[], uniform int len) {
    for (uniform int node = 0; node < len; node++) {
        uint32 least = labels[node];
        foreach (k = starts[node] ... starts[node + 1]) {
            least = min(least, labels[neighbours[k]]);
        }
        next[node] = reduce_min(least);
    }
}

struct Vertex {
    float x, y, z;
};

export void relax_mesh(const uniform int neighbours[], uniform int slots, const uniform Vertex vertices[],
                       uniform Vertex moved[], uniform int len) {
    foreach (i = 0 ... len) {
        float x = 0, y = 0, z = 0;
        int count = 0;
        for (; count < slots; count++) {
            int neighbour = neighbours[i * slots + count];
            if (neighbour < 0)
                break;
            x += vertices[neighbour].x;
            y += vertices[neighbour].y;
            z += vertices[neighbour].z;
        }
        Vertex vertex = vertices[i];
        if (count > 0) {
            vertex.x = (vertex.x + x / count) * 0.5f;
            vertex.y = (vertex.y + y / count) * 0.5f;
            vertex.z = (vertex.z + z / count) * 0.5f;
        }
        moved[i] = vertex;
    }
}
