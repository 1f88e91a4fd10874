struct View {
    float left, top, pixel;
};

export void mandelbrot(const uniform View *uniform view, uniform int width, uniform int height, uniform int limit,
                       uniform int rounds[], uniform int len) {
    for (uniform int y = 0; y < height; y++) {
        uniform float c_im = view->top - y * view->pixel;
        foreach (x = 0 ... width) {
            float c_re = view->left + x * view->pixel;
            float re = c_re, im = c_im;
            int count;
            for (count = 0; count < limit; count++) {
                if (re * re + im * im > 4.0f)
                    break;
                float next_re = re * re - im * im + c_re, next_im = 2.0f * re * im + c_im;
                // Lanes that have escaped never read these again, so they need no blend.
                unmasked {
                    re = next_re;
                    im = next_im;
                }
            }
            rounds[y * width + x] = count;
        }
    }
}

export void collatz(const uniform uint32 starts[], uniform uint32 steps[], uniform int len) {
    foreach (i = 0 ... len) {
        uint32 n = starts[i], count = 0;
        while (n != 1) {
            n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
            count++;
        }
        steps[i] = count;
    }
}

static inline float scene_distance(float x, float y, float z) {
    float ball = sqrt(x * x + y * y + (z - 3.0f) * (z - 3.0f)) - 1.0f;
    return min(ball, y + 1.0f);
}

export void ray_march(uniform int width, uniform int height, uniform int max_steps, uniform float depths[]) {
    for (uniform int row = 0; row < height; row++) {
        uniform float v = 0.5f - (uniform float)row / height;
        foreach (column = 0 ... width) {
            float u = (column - 0.5f * width) / height;
            float dz = 1.0f / sqrt(u * u + v * v + 1.0f);
            float dx = u * dz, dy = v * dz;
            float travelled = 0, depth = -1.0f;
            for (int taken = 0; taken < max_steps; taken++) {
                float distance = scene_distance(dx * travelled, dy * travelled, dz * travelled);
                if (distance < 0.001f) {
                    depth = travelled;
                    break;
                }
                travelled += distance;
                if (travelled > 20.0f)
                    break;
            }
            depths[row * width + column] = depth;
        }
    }
}

export void bond_yield(const uniform double prices[], const uniform double coupons[], const uniform int years[],
                       uniform double yields[], uniform int len) {
    foreach (i = 0 ... len) {
        double rate = 0.05d, coupon = coupons[i], price = prices[i];
        int last = years[i];
        for (uniform int round = 0; round < 50; round++) {
            double factor = 1.0d / (1.0d + rate);
            double discount = 1.0d, worth = 0.0d, slope = 0.0d;
            for (uniform int year = 1; year <= last; year++) {
                double paid = year == last ? coupon + 100.0d : coupon;
                discount *= factor;
                worth += paid * discount;
                slope -= (uniform double)year * paid * discount * factor;
            }
            double step = (worth - price) / slope;
            rate -= step;
            if (abs(step) < 1e-10d) {
                break;
            }
        }
        yields[i] = rate;
    }
}
