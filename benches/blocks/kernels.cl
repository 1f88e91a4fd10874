// The kernels of kernels.rs, in OpenCL C. Each tells the compiler its work-group's size.

// With these, the loop over work-items that PoCL adds is innermost and has linear indices, so it can be vectorised.
#ifdef TUNED
#define INDEX size_t
#define UNROLL _Pragma("unroll")
#else
#define INDEX int
#define UNROLL
#endif

#define TILE 16
#define THREADS 256
#define SOFTENING 0.01f
#define KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define PARAMETERS global const float *restrict input, int n, global float *restrict out

KERNEL(TILE, TILE) matrix_product(PARAMETERS) {
    local float left[TILE][TILE];
    local float right[TILE][TILE];
    INDEX x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int tile = 0; tile < n / TILE; tile++) {
        left[y][x] = input[row * n + tile * TILE + x];
        right[y][x] = input[n * n + (tile * TILE + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int k = 0; k < TILE; k++) {
            sum += left[y][k] * right[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

KERNEL(THREADS, 1) block_reduction(PARAMETERS) {
    local float partial[THREADS];
    INDEX own = get_local_id(0), i = get_global_id(0);
    partial[own] = i < n ? input[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (INDEX stride = THREADS / 2; stride > 0; stride /= 2) {
        if (own < stride) {
            partial[own] += partial[own + stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0) {
        out[get_group_id(0)] = partial[0];
    }
}

KERNEL(THREADS, 1) block_scan(PARAMETERS) {
    local float sums[THREADS];
    INDEX own = get_local_id(0), i = get_global_id(0);
    sums[own] = i < n ? input[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (INDEX distance = 1; distance < THREADS; distance *= 2) {
        float earlier = own >= distance ? sums[own - distance] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[own] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) {
        out[i] = sums[own];
    }
}

KERNEL(THREADS, 1) n_body(PARAMETERS) {
    local float4 tile[THREADS];
    INDEX own = get_local_id(0), i = get_global_id(0);
    float4 body = vload4(i, input);
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int first = 0; first < n; first += THREADS) {
        tile[own] = vload4(first + own, input);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int k = 0; k < THREADS; k++) {
            float4 other = tile[k];
            float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
            float pull = other.w * inverse * inverse * inverse;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore4((float4)(ax, ay, az, 0.0f), i, out);
}
