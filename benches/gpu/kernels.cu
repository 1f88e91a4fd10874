// Each kernel of kernels.rs in CUDA, tuned as usual: 16-byte accesses, 32-bit indices, restrict, and no bounds checks.
// Sizes are multiples of whatever a block covers, so there are no tails either.

#include <cuda_runtime.h>

constexpr unsigned TILE = 32, ROWS = 8, THREADS = 256;
// Of the kernels that stride over their input.
constexpr unsigned BLOCKS = 2048;

#define INPUT(T) const T *__restrict__
#define OUTPUT(T) T *__restrict__

__device__ unsigned global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A value that is loaded and stored whole, and used by lane.
template <typename T, int N> struct alignas(sizeof(T) * N) Lanes {
    T lane[N];
};
using Floats = Lanes<float, 4>;
using Words = Lanes<unsigned, 4>;
using Shorts = Lanes<short, 8>;
using Bytes = Lanes<unsigned char, 8>;

__global__ void saxpy(float a, INPUT(float4) x, OUTPUT(float4) y) {
    float4 u = x[global_x()], v = y[global_x()];
    y[global_x()] = {v.x + a * u.x, v.y + a * u.y, v.z + a * u.z, v.w + a * u.w};
}

__global__ void brighten(unsigned char amount, INPUT(uint4) image, OUTPUT(uint4) out) {
    uint4 v = image[global_x()];
    unsigned four = amount * 0x01010101u;
    out[global_x()] = {__vaddus4(v.x, four), __vaddus4(v.y, four), __vaddus4(v.z, four), __vaddus4(v.w, four)};
}

__global__ void mix(short quieter, INPUT(Shorts) a, INPUT(Shorts) b, OUTPUT(Shorts) out) {
    Shorts u = a[global_x()], v = b[global_x()];
    for (int k = 0; k < 8; k++) u.lane[k] = u.lane[k] / 2 + v.lane[k] / quieter;
    out[global_x()] = u;
}

__global__ void lookup(INPUT(uint4) indices, INPUT(float) table, OUTPUT(float4) out) {
    uint4 at = indices[global_x()];
    out[global_x()] = {table[at.x], table[at.y], table[at.z], table[at.w]};
}

__global__ void heat(unsigned n, float rate, INPUT(float) old, OUTPUT(float) next) {
    unsigned x = 4 * global_x(), at = (blockIdx.y + 1) * n + x;
    Floats up = *(Floats *)(old + at - n), middle = *(Floats *)(old + at), down = *(Floats *)(old + at + n), out;
    float row[6] = {old[at - 1], middle.lane[0], middle.lane[1], middle.lane[2], middle.lane[3], old[at + 4]};
    for (int k = 0; k < 4; k++)
        out.lane[k] = row[k + 1] + rate * (row[k] + row[k + 2] + up.lane[k] + down.lane[k] - 4.0f * row[k + 1]);
    if (x == 0) out.lane[0] = next[at];
    if (x + 4 == n) out.lane[3] = next[at + 3];
    *(Floats *)(next + at) = out;
}

__global__ void sobel(unsigned n, INPUT(unsigned char) image, OUTPUT(Bytes) edges) {
    unsigned x = 8 * global_x(), y = blockIdx.y, rows[3] = {max(y, 1u) - 1, y, min(y + 1, n - 1)};
    int p[3][10];
    for (int r = 0; r < 3; r++) {
        const unsigned char *row = image + rows[r] * n;
        Bytes middle = *(Bytes *)(row + x);
        for (int k = 0; k < 8; k++) p[r][k + 1] = middle.lane[k];
        p[r][0] = row[max(x, 1u) - 1];
        p[r][9] = row[min(x + 8, n - 1)];
    }
    Bytes out;
    for (int k = 0; k < 8; k++) {
        auto row = [&](int r) { return p[r][k] + 2 * p[r][k + 1] + p[r][k + 2]; };
        auto column = [&](int c) { return p[0][c] + 2 * p[1][c] + p[2][c]; };
        out.lane[k] = min(abs(column(k + 2) - column(k)) + abs(row(2) - row(0)), 255);
    }
    edges[(y * n + x) / 8] = out;
}

__device__ float normal(float x) {
    float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    float polynomial = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212559f + t * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * x * x) * polynomial;
    return x > 0.0f ? 1.0f - tail : tail;
}

__global__ void black_scholes(
    float rate, float volatility, INPUT(Floats) spots, INPUT(Floats) strikes, INPUT(Floats) terms, OUTPUT(Floats) prices
) {
    Floats spot = spots[global_x()], strike = strikes[global_x()], years = terms[global_x()], price;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        float s = spot.lane[k], x = strike.lane[k], t = years.lane[k], spread = volatility * sqrtf(t);
        float d1 = (logf(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
        price.lane[k] = s * normal(d1) - x * expf(-rate * t) * normal(d1 - spread);
    }
    prices[global_x()] = price;
}

__global__ void mandelbrot(unsigned n, float pixel, unsigned limit, OUTPUT(unsigned) rounds) {
    unsigned x = global_x(), y = blockIdx.y * blockDim.y + threadIdx.y, count = 0;
    float c_re = x * pixel - 2.0f, c_im = y * pixel - 1.25f, re = c_re, im = c_im;
    for (; count < limit && re * re + im * im <= 4.0f; count++) {
        float next = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next;
    }
    rounds[y * n + x] = count;
}

__global__ void matrix_product(unsigned n, INPUT(float) a, INPUT(float) b, OUTPUT(float) out) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0.0f;
    for (unsigned first = 0; first < n; first += TILE) {
        left[y][x] = a[row * n + first + x];
        right[y][x] = b[(first + y) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

__global__ void transpose(unsigned n, INPUT(float) matrix, OUTPUT(float) out) {
    __shared__ float tile[TILE][TILE + 1];
    unsigned x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (unsigned row = 0; row < TILE; row += ROWS) tile[y + row][x] = matrix[(top + y + row) * n + left + x];
    __syncthreads();
    for (unsigned row = 0; row < TILE; row += ROWS) out[(left + y + row) * n + top + x] = tile[x][y + row];
}

__global__ void n_body(unsigned n, INPUT(float4) bodies, OUTPUT(float4) out) {
    __shared__ float4 tile[THREADS];
    float4 body = bodies[global_x()], sum = {};
    for (unsigned first = 0; first < n; first += THREADS) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (int k = 0; k < THREADS; k++) {
            float4 other = tile[k];
            float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
            float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = other.w * inverse * inverse * inverse;
            sum = {sum.x + dx * pull, sum.y + dy * pull, sum.z + dz * pull, 0.0f};
        }
        __syncthreads();
    }
    out[global_x()] = sum;
}

__global__ void histogram(unsigned len, INPUT(Words) words, OUTPUT(unsigned) bins) {
    __shared__ unsigned own[THREADS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = global_x(); i < len; i += BLOCKS * THREADS) {
        Words four = words[i];
        for (int k = 0; k < 16; k++) atomicAdd(&own[four.lane[k / 4] >> k % 4 * 8 & 255], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void deposit(INPUT(Words) cells, INPUT(Floats) masses, OUTPUT(float) density) {
    Words cell = cells[global_x()];
    Floats mass = masses[global_x()];
    for (int k = 0; k < 4; k++) atomicAdd(&density[cell.lane[k]], mass.lane[k]);
}

// Only the block's first thread gets the sum.
__device__ float block_sum(float sum) {
    __shared__ float of_warp[THREADS / 32];
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0)
        for (int warp = 1; warp < THREADS / 32; warp++) sum += of_warp[warp];
    return sum;
}

__device__ float partials[BLOCKS];

__global__ void dot(unsigned len, INPUT(float4) a, INPUT(float4) b) {
    float sum = 0.0f;
    for (unsigned i = global_x(); i < len; i += BLOCKS * THREADS) {
        float4 u = a[i], v = b[i];
        sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

__global__ void add_partials(OUTPUT(float) out) {
    float sum = 0.0f;
    for (unsigned i = threadIdx.x; i < BLOCKS; i += THREADS) sum += partials[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) *out = sum;
}

// What the benchmark calls. Each function gives the text of an error, or null.

// Becomes whichever pointer a kernel takes.
struct Buffer {
    void *address;
    template <typename T> operator T *() const { return (T *)address; }
};

static const char *text(cudaError_t error) { return error == cudaSuccess ? nullptr : cudaGetErrorString(error); }

#define EXPORT extern "C" const char *
EXPORT allocate(void **address, size_t bytes) { return text(cudaMalloc(address, bytes)); }
EXPORT release(void *address) { return text(cudaFree(address)); }
EXPORT copy(void *to, const void *from, size_t bytes) { return text(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }
EXPORT synchronise() { return text(cudaDeviceSynchronize()); }

#define LAUNCH(name, ...)                                            \
    EXPORT launch_##name(unsigned n, const Buffer *in, Buffer out) { \
        __VA_ARGS__;                                                 \
        return text(cudaGetLastError());                             \
    }

LAUNCH(saxpy, saxpy<<<n / 4 / THREADS, THREADS>>>(1.7f, in[0], out))
LAUNCH(brighten, brighten<<<n / 16 / THREADS, THREADS>>>(40, in[0], out))
LAUNCH(mix, mix<<<n / 2 / THREADS, THREADS>>>(3, in[0], in[1], out))
LAUNCH(lookup, lookup<<<n / 4 / THREADS, THREADS>>>(in[0], in[1], out))
LAUNCH(heat, heat<<<dim3(n / 4 / THREADS, n - 2), THREADS>>>(n, 0.2f, in[0], out))
LAUNCH(sobel, sobel<<<dim3(n / 8 / THREADS, n), THREADS>>>(n, in[0], out))
LAUNCH(black_scholes, black_scholes<<<n / 4 / THREADS, THREADS>>>(0.02f, 0.3f, in[0], in[1], in[2], out))
LAUNCH(mandelbrot, mandelbrot<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(n, 2.5f / n, 256, out))
LAUNCH(matrix_product, matrix_product<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(n, in[0], in[1], out))
LAUNCH(transpose, transpose<<<dim3(n / TILE, n / TILE), dim3(TILE, ROWS)>>>(n, in[0], out))
LAUNCH(n_body, n_body<<<n / THREADS, THREADS>>>(n, in[0], out))
LAUNCH(histogram, histogram<<<BLOCKS, THREADS>>>(n / 16, in[0], out))
LAUNCH(deposit, deposit<<<n / 4 / THREADS, THREADS>>>(in[0], in[1], out))
LAUNCH(dot, dot<<<BLOCKS, THREADS>>>(n / 4, in[0], in[1]); add_partials<<<1, THREADS>>>(out))
