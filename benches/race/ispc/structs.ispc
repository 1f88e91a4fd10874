struct Particle {
    float x, y, z, vx, vy, vz;
};

struct Rgb {
    uint8 r, g, b;
};

export void bounce(uniform Particle particles[], uniform float gravity, uniform float dt, uniform int len) {
    foreach (i = 0 ... len) {
        Particle p = particles[i];
        p.vy -= gravity * dt;
        p.y += p.vy * dt;
        if (p.y < 0) {
            p.y = -p.y;
            p.vy = -p.vy;
        }
        particles[i].x = p.x + p.vx * dt;
        particles[i].y = p.y;
        particles[i].z = p.z + p.vz * dt;
        particles[i].vy = p.vy;
    }
}

export void grey(const uniform Rgb pixels[], uniform uint8 out[], uniform int len) {
    foreach (i = 0 ... len) {
        uint16 r = pixels[i].r, g = pixels[i].g, b = pixels[i].b;
        out[i] = ((uint16)77 * r + (uint16)150 * g + (uint16)29 * b) >> 8;
    }
}
