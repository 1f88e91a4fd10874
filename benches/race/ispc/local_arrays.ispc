export void median(const uniform float signal[], uniform float out[], uniform int len) {
    foreach (i = 0 ... len) {
        float sorted[9];
        for (uniform int count = 0; count < 9; count++) {
            float sample = signal[i + count];
            int at = count;
            while (at > 0 && sorted[at - 1] > sample) {
                sorted[at] = sorted[at - 1];
                at--;
            }
            sorted[at] = sample;
        }
        out[i] = sorted[4];
    }
}

export void bezier(const uniform float controls[], const uniform float times[], uniform float out[], uniform int len) {
    foreach (i = 0 ... len) {
        float t = times[i];
        float points[8];
        for (uniform int k = 0; k < 8; k++) {
            points[k] = controls[k];
        }
        for (uniform int level = 1; level < 8; level++) {
            for (uniform int k = 0; k < 8 - level; k++) {
                points[k] = (1.0f - t) * points[k] + t * points[k + 1];
            }
        }
        out[i] = points[0];
    }
}

#define MAX_STEPS 64

export void american_put(const uniform float spots[], const uniform float strikes[], uniform int steps,
                         uniform float up, uniform float growth, uniform float prices[], uniform int len) {
    uniform float down = 1.0f / up;
    uniform float fall = pow(down, (uniform float)steps);
    uniform float chance = (growth - down) / (up - down);
    uniform float up_weight = chance / growth, down_weight = (1.0f - chance) / growth;
    foreach (i = 0 ... len) {
        float values[MAX_STEPS + 1];
        float strike = strikes[i], lowest = spots[i] * fall;
        float spot = lowest;
        for (uniform int node = 0; node <= steps; node++) {
            values[node] = max(strike - spot, 0.0f);
            spot *= up * up;
        }
        for (uniform int level = steps - 1; level >= 0; level--) {
            lowest *= up;
            spot = lowest;
            for (uniform int node = 0; node <= level; node++) {
                values[node] = max(up_weight * values[node + 1] + down_weight * values[node], strike - spot);
                spot *= up * up;
            }
        }
        prices[i] = values[0];
    }
}

export void solve(const uniform float systems[], uniform float solutions[], uniform int len) {
    foreach (i = 0 ... len) {
        float rows[4][5], x[4];
        for (uniform int k = 0; k < 20; k++) {
            rows[k / 5][k % 5] = systems[20 * i + k];
        }
        for (uniform int column = 0; column < 4; column++) {
            // Exchanging with each larger row in turn needs no index that varies.
            for (uniform int row = column + 1; row < 4; row++) {
                bool is_larger = abs(rows[row][column]) > abs(rows[column][column]);
                for (uniform int k = column; k < 5; k++) {
                    float upper = rows[column][k], lower = rows[row][k];
                    rows[column][k] = is_larger ? lower : upper;
                    rows[row][k] = is_larger ? upper : lower;
                }
            }
            for (uniform int row = column + 1; row < 4; row++) {
                float share = rows[row][column] / rows[column][column];
                for (uniform int k = column; k < 5; k++) {
                    rows[row][k] -= share * rows[column][k];
                }
            }
        }
        for (uniform int row = 3; row >= 0; row--) {
            float known = 0.0f;
            for (uniform int k = row + 1; k < 4; k++) {
                known += rows[row][k] * x[k];
            }
            x[row] = (rows[row][4] - known) / rows[row][row];
            solutions[4 * i + row] = x[row];
        }
    }
}
