"""Compiles the image kernels ahead of time, as `pipelines.py FOLDER LANES`. `peers.c` calls them."""

import sys

import halide as hl

folder, lanes = sys.argv[1], int(sys.argv[2])
features = [hl.TargetFeature.NoAsserts, hl.TargetFeature.NoBoundsQuery, hl.TargetFeature.NoRuntime]
target = hl.get_host_target()
target.set_features(features)
x, y = hl.Var("x"), hl.Var("y")


def image(name, dimensions):
    return hl.ImageParam(hl.UInt(8), dimensions, name)


def build(name, inputs, variables, value, is_vectorised=True):
    out = hl.Func(name)
    out[variables] = hl.u8(value)
    if is_vectorised:
        # The last vector overlaps the one before it, so a row must hold at least one.
        for width in (width for width in (128, 64, 32, 16) if width <= lanes):
            wide_enough = out.specialize(out.output_buffer().width() >= width)
            wide_enough.vectorize(x, width, hl.TailStrategy.ShiftInwards)
    files = {hl.OutputFileType.object: f"{folder}/{name}.o", hl.OutputFileType.c_header: f"{folder}/{name}.h"}
    out.compile_to(files, inputs, name, target)


def sobel(name, is_interior):
    picture = image("picture", 2)

    def at(dx, dy):
        column = x + dx if is_interior else hl.clamp(x + dx, 0, picture.width() - 1)
        return hl.i16(picture[column, hl.clamp(y + dy, 0, picture.height() - 1)])

    def row(dy):
        return at(-1, dy) + 2 * at(0, dy) + at(1, dy)

    def column(dx):
        return at(dx, -1) + 2 * at(dx, 0) + at(dx, 1)

    edge = hl.absd(column(1), column(-1)) + hl.absd(row(1), row(-1))
    build(name, [picture], (x, y), hl.min(edge, 255), is_vectorised=is_interior)


def blend():
    front, back, alpha = (image(name, 1) for name in ("front", "back", "alpha"))
    total = hl.u16(front[x]) * hl.u16(alpha[x]) + hl.u16(back[x]) * hl.u16(255 - alpha[x])
    build("blend_pipeline", [front, back, alpha], x, (total + 127) / 255)


def grey():
    pixels = image("pixels", 2)
    pixels.dim(0).set_bounds(0, 3).dim(1).set_stride(3)
    r, g, b = (hl.u16(pixels[channel, x]) for channel in range(3))
    build("grey_pipeline", [pixels], x, (77 * r + 150 * g + 29 * b) >> 8)


def tone_curve():
    curve, picture = image("curve", 1), image("picture", 1)
    curve.dim(0).set_bounds(0, 256)
    build("tone_curve_pipeline", [curve, picture], x, curve[hl.i32(picture[x])])


sobel("sobel_interior", is_interior=True)
sobel("sobel_border", is_interior=False)
blend()
grey()
tone_curve()
