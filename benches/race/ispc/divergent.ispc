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
