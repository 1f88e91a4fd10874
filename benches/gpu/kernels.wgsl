// Each kernel of kernels.rs in WGSL, tuned as kernels.cu is: 16-byte accesses, 32-bit indices, and no checks or tails.

const TILE = 32u;
const ROWS = 8u;
const THREADS = 256u;
// Of a kernel with one dimension, the threads in a row of its dispatch.
const ROW = 32768u * THREADS;

struct Launch {
    n: u32,
    whole: u32,
    first: f32,
    second: f32,
}

@group(0) @binding(0) var<uniform> launch: Launch;

// Each buffer, as each type that a kernel sees in it.
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> a4: array<vec4f>;
@group(0) @binding(1) var<storage> a_words: array<u32>;
@group(0) @binding(1) var<storage> a_words4: array<vec4u>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage> b4: array<vec4f>;
@group(0) @binding(2) var<storage> b_words4: array<vec4u>;
@group(0) @binding(3) var<storage> c4: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> out: array<f32>;
@group(0) @binding(4) var<storage, read_write> out4: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> out_words: array<u32>;
@group(0) @binding(4) var<storage, read_write> out_words4: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> out_counts: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> out_sums: array<atomic<f32>>;
@group(0) @binding(5) var<storage, read_write> partials: array<f32>;

@compute @workgroup_size(THREADS)
fn saxpy(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x + id.y * ROW;
    out4[i] += launch.first * a4[i];
}

fn brighter(words: vec4u, shift: u32) -> vec4u {
    return min(((words >> vec4(shift)) & vec4(255u)) + launch.whole, vec4(255u)) << vec4(shift);
}

@compute @workgroup_size(THREADS)
fn brighten(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x + id.y * ROW;
    let words = a_words4[i];
    out_words4[i] = brighter(words, 0) | brighter(words, 8) | brighter(words, 16) | brighter(words, 24);
}

fn mixed(first: vec4u, second: vec4u) -> vec4u {
    let x = bitcast<vec4i>(first) >> vec4(16u);
    let y = bitcast<vec4i>(second) >> vec4(16u);
    return bitcast<vec4u>(x / 2 + y / i32(launch.whole));
}

@compute @workgroup_size(THREADS)
fn mix(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x + id.y * ROW;
    let x = a_words4[i];
    let y = b_words4[i];
    out_words4[i] = (mixed(x << vec4(16u), y << vec4(16u)) & vec4(0xffffu)) | (mixed(x, y) << vec4(16u));
}

@compute @workgroup_size(THREADS)
fn lookup(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x + id.y * ROW;
    let at = a_words4[i];
    out4[i] = vec4(b[at.x], b[at.y], b[at.z], b[at.w]);
}

@compute @workgroup_size(THREADS)
fn heat(@builtin(global_invocation_id) id: vec3u) {
    let row = launch.n / 4;
    let at = (id.y + 1) * row + id.x;
    let middle = a4[at];
    let sides = vec4(a4[at - 1].w, middle.xyz) + vec4(middle.yzw, a4[at + 1].x);
    var next = middle + launch.first * (sides + a4[at - row] + a4[at + row] - 4.0 * middle);
    if id.x == 0 {
        next.x = out4[at].x;
    }
    if id.x == row - 1 {
        next.w = out4[at].w;
    }
    out4[at] = next;
}

// Four pixels of a row, each with those beside it.
struct Row {
    left: vec4i,
    middle: vec4i,
    right: vec4i,
}

fn row_of(y: u32, x: u32) -> Row {
    let words = launch.n / 4;
    let middle = vec4i(unpack4xU8(a_words[y * words + x]));
    let before = select(i32(a_words[y * words + max(x, 1) - 1] >> 24), middle.x, x == 0);
    let after = select(i32(a_words[y * words + min(x + 1, words - 1)] & 255), middle.w, x == words - 1);
    return Row(vec4(before, middle.xyz), middle, vec4(middle.yzw, after));
}

@compute @workgroup_size(THREADS)
fn sobel(@builtin(global_invocation_id) id: vec3u) {
    let up = row_of(max(id.y, 1) - 1, id.x);
    let own = row_of(id.y, id.x);
    let down = row_of(min(id.y + 1, launch.n - 1), id.x);
    let across = up.right + 2 * own.right + down.right - (up.left + 2 * own.left + down.left);
    let along = down.left + 2 * down.middle + down.right - (up.left + 2 * up.middle + up.right);
    out_words[id.y * (launch.n / 4) + id.x] = pack4xU8(vec4u(min(abs(across) + abs(along), vec4(255))));
}

fn normal(x: vec4f) -> vec4f {
    let t = 1.0 / (1.0 + 0.2316419 * abs(x));
    let polynomial = t * (0.31938153 + t * (-0.35656378 + t * (1.7814779 + t * (-1.8212559 + t * 1.3302745))));
    let tail = 0.3989423 * exp(-0.5 * x * x) * polynomial;
    return select(tail, 1.0 - tail, x > vec4(0.0));
}

@compute @workgroup_size(THREADS)
fn black_scholes(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x + id.y * ROW;
    let rate = launch.first;
    let volatility = launch.second;
    let spot = a4[i];
    let strike = b4[i];
    let years = c4[i];
    let spread = volatility * sqrt(years);
    let d1 = (log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
    out4[i] = spot * normal(d1) - strike * exp(-rate * years) * normal(d1 - spread);
}

@compute @workgroup_size(16, 16)
fn mandelbrot(@builtin(global_invocation_id) id: vec3u) {
    let c = vec2f(id.xy) * launch.first - vec2(2.0, 1.25);
    var z = c;
    var count = 0u;
    for (; count < launch.whole && z.x * z.x + z.y * z.y <= 4.0; count++) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    }
    out_words[id.y * launch.n + id.x] = count;
}

var<workgroup> left: array<array<f32, TILE>, TILE>;
var<workgroup> right: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, TILE)
fn matrix_product(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) own: vec3u) {
    let n = launch.n;
    var sum = 0.0;
    for (var first = 0u; first < n; first += TILE) {
        left[own.y][own.x] = a[id.y * n + first + own.x];
        right[own.y][own.x] = b[(first + own.y) * n + id.x];
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += left[own.y][k] * right[k][own.x];
        }
        workgroupBarrier();
    }
    out[id.y * n + id.x] = sum;
}

var<workgroup> square: array<array<f32, TILE + 1>, TILE>;

@compute @workgroup_size(TILE, ROWS)
fn transpose(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) own: vec3u) {
    let corner = group.xy * TILE;
    for (var row = 0u; row < TILE; row += ROWS) {
        square[own.y + row][own.x] = a[(corner.y + own.y + row) * launch.n + corner.x + own.x];
    }
    workgroupBarrier();
    for (var row = 0u; row < TILE; row += ROWS) {
        out[(corner.x + own.y + row) * launch.n + corner.y + own.x] = square[own.x][own.y + row];
    }
}

var<workgroup> bodies: array<vec4f, THREADS>;

@compute @workgroup_size(THREADS)
fn n_body(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {
    let body = a4[id.x].xyz;
    var sum = vec3(0.0);
    for (var first = 0u; first < launch.n; first += THREADS) {
        bodies[own] = a4[first + own];
        workgroupBarrier();
        for (var k = 0u; k < THREADS; k++) {
            let other = bodies[k];
            let gap = other.xyz - body;
            let inverse = inverseSqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z + 0.01);
            sum += gap * (other.w * inverse * inverse * inverse);
        }
        workgroupBarrier();
    }
    out4[id.x] = vec4(sum, 0.0);
}

var<workgroup> bins: array<atomic<u32>, THREADS>;

fn count_bytes(word: u32) {
    atomicAdd(&bins[word & 255], 1u);
    atomicAdd(&bins[(word >> 8) & 255], 1u);
    atomicAdd(&bins[(word >> 16) & 255], 1u);
    atomicAdd(&bins[word >> 24], 1u);
}

@compute @workgroup_size(THREADS)
fn histogram(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) own: u32,
    @builtin(num_workgroups) groups: vec3u,
) {
    atomicStore(&bins[own], 0u);
    workgroupBarrier();
    for (var i = id.x; i < launch.n / 16; i += groups.x * THREADS) {
        let words = a_words4[i];
        count_bytes(words.x);
        count_bytes(words.y);
        count_bytes(words.z);
        count_bytes(words.w);
    }
    workgroupBarrier();
    atomicAdd(&out_counts[own], atomicLoad(&bins[own]));
}

@compute @workgroup_size(THREADS)
fn deposit(@builtin(global_invocation_id) id: vec3u) {
    let cells = a_words4[id.x];
    let masses = b4[id.x];
    atomicAdd(&out_sums[cells.x], masses.x);
    atomicAdd(&out_sums[cells.y], masses.y);
    atomicAdd(&out_sums[cells.z], masses.z);
    atomicAdd(&out_sums[cells.w], masses.w);
}

var<workgroup> sums: array<f32, THREADS>;

fn sum_of_group(own: u32, sum: f32) -> f32 {
    sums[own] = sum;
    for (var half = THREADS / 2; half > 0; half /= 2) {
        workgroupBarrier();
        if own < half {
            sums[own] += sums[own + half];
        }
    }
    return sums[own];
}

@compute @workgroup_size(THREADS)
fn dot(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) own: u32,
    @builtin(num_workgroups) groups: vec3u,
) {
    var lanes = vec4(0.0);
    for (var i = id.x; i < launch.n / 4; i += groups.x * THREADS) {
        lanes += a4[i] * b4[i];
    }
    let sum = sum_of_group(own, lanes.x + lanes.y + lanes.z + lanes.w);
    if own == 0 {
        partials[id.x / THREADS] = sum;
    }
}

@compute @workgroup_size(THREADS)
fn add_partials(@builtin(local_invocation_index) own: u32) {
    var sum = 0.0;
    for (var i = own; i < launch.whole; i += THREADS) {
        sum += partials[i];
    }
    sum = sum_of_group(own, sum);
    if own == 0 {
        out[0] = sum;
    }
}
