// Gives the pipelines of `pipelines.py` the signatures that the ISPC peers have.

#include "HalideRuntime.h"
#include "blend_pipeline.h"
#include "grey_pipeline.h"
#include "sobel_border.h"
#include "sobel_interior.h"
#include "tone_curve_pipeline.h"

// Each dimension is {first, extent, stride}.
#define BYTES(first_byte, count, ...)                                                                                  \
    &(halide_buffer_t) {                                                                                               \
        .host = (first_byte), .type = {halide_type_uint, 8, 1}, .dimensions = (count),                                 \
        .dim = (halide_dimension_t[]){__VA_ARGS__},                                                                    \
    }
#define LINE(first_byte, len) BYTES(first_byte, 1, {0, len, 1})
#define COLUMNS(picture, first, count) BYTES((picture) + (first), 2, {first, count, 1}, {0, height, width})

void sobel(uint8_t *image, int width, int height, uint8_t *edges) {
    halide_buffer_t *whole = COLUMNS(image, 0, width);
    sobel_interior(whole, COLUMNS(edges, 1, width - 2));
    sobel_border(whole, COLUMNS(edges, 0, 1));
    sobel_border(whole, COLUMNS(edges, width - 1, 1));
}

void blend(uint8_t *front, uint8_t *back, uint8_t *alpha, uint8_t *out, int len) {
    blend_pipeline(LINE(front, len), LINE(back, len), LINE(alpha, len), LINE(out, len));
}

void grey(uint8_t *pixels, uint8_t *out, int len) {
    grey_pipeline(BYTES(pixels, 2, {0, 3, 1}, {0, len, 3}), LINE(out, len));
}

void tone_curve(uint8_t *curve, uint8_t *image, uint8_t *out, int len) {
    tone_curve_pipeline(LINE(curve, 256), LINE(image, len), LINE(out, len));
}
