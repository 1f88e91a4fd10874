// Lanes can take turns at one table, or each fill their own. Each kernel is here both ways.

export void count_bytes(const uniform uint8 bytes[], uniform uint32 bins[], uniform int len) {
    foreach (i = 0 ... len) {
        int bin = bytes[i];
        foreach_active (lane) {
            bins[extract(bin, lane)]++;
        }
    }
}

export void count_bytes_2(const uniform uint8 bytes[], uniform uint32 bins[], uniform int len) {
    uint32 own[256];
    for (uniform int bin = 0; bin < 256; bin++) {
        own[bin] = 0;
    }
    foreach (i = 0 ... len) {
        own[(int32)bytes[i]]++;
    }
    for (uniform int bin = 0; bin < 256; bin++) {
        bins[bin] += reduce_add(own[bin]);
    }
}

export void bin_samples(uniform uint32 bins[], const uniform float samples[], uniform float low, uniform float high,
                        uniform int len, uniform int bin_count) {
    uniform float scale = bin_count / (high - low);
    foreach (i = 0 ... len) {
        float sample = samples[i];
        if (sample >= low && sample < high) {
            int bin = min((int)((sample - low) * scale), bin_count - 1);
            foreach_active (lane) {
                bins[extract(bin, lane)]++;
            }
        }
    }
}

export void bin_samples_2(uniform uint32 bins[], const uniform float samples[], uniform float low, uniform float high,
                          uniform int len, uniform int bin_count) {
    uniform float scale = bin_count / (high - low);
    varying uint32 *uniform own = uniform new varying uint32[bin_count];
    for (uniform int bin = 0; bin < bin_count; bin++) {
        own[bin] = 0;
    }
    foreach (i = 0 ... len) {
        float sample = samples[i];
        if (sample >= low && sample < high) {
            own[min((int)((sample - low) * scale), bin_count - 1)]++;
        }
    }
    for (uniform int bin = 0; bin < bin_count; bin++) {
        bins[bin] += reduce_add(own[bin]);
    }
    delete[] own;
}
