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

// How many edges are at or below the price. Every lane takes the same number of steps.
static inline int find_band(const uniform float edges[], uniform int edge_count, float price) {
    int low = 0;
    for (uniform int size = edge_count; size > 1; size -= size / 2) {
        int middle = low + size / 2;
        low = edges[middle] <= price ? middle : low;
    }
    return edges[low] <= price ? low + 1 : low;
}

export void band_volumes(const uniform float edges[], const uniform float prices[], const uniform uint32 shares[],
                         uniform uint32 bands[], uniform int len, uniform int edge_count) {
    foreach (i = 0 ... len) {
        int band = find_band(edges, edge_count, prices[i]);
        uint32 traded = shares[i];
        foreach_active (lane) {
            bands[extract(band, lane)] += extract(traded, lane);
        }
    }
}

export void band_volumes_2(const uniform float edges[], const uniform float prices[], const uniform uint32 shares[],
                           uniform uint32 bands[], uniform int len, uniform int edge_count) {
    varying uint32 *uniform own = uniform new varying uint32[edge_count + 1];
    for (uniform int band = 0; band <= edge_count; band++) {
        own[band] = 0;
    }
    foreach (i = 0 ... len) {
        own[find_band(edges, edge_count, prices[i])] += shares[i];
    }
    for (uniform int band = 0; band <= edge_count; band++) {
        bands[band] += reduce_add(own[band]);
    }
    delete[] own;
}
