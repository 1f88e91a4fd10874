export void hash_bucket(const uniform uint64 keys[], uniform uint64 bucket_count, uniform uint32 buckets[],
                        uniform int len) {
    foreach (i = 0 ... len) {
        uint64 hash = keys[i];
        hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccdull;
        hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53ull;
        buckets[i] = (hash ^ (hash >> 33)) % bucket_count;
    }
}

export void unravel(const uniform uint32 cells[], uniform uint32 width, uniform uint32 height, uniform uint32 x[],
                    uniform uint32 y[], uniform uint32 z[], uniform int len) {
    foreach (i = 0 ... len) {
        uint32 cell = cells[i];
        uint32 row = cell / width;
        uint32 plane = row / height;
        x[i] = cell - row * width;
        y[i] = row - plane * height;
        z[i] = plane;
    }
}

export void record_crc(const uniform uint8 bytes[], uniform int record_len, uniform uint32 checksums[],
                       uniform int len) {
    foreach (i = 0 ... len) {
        uint32 crc = 0xffffffffu;
        for (uniform int k = 0; k < record_len; k++) {
            crc ^= bytes[i * record_len + k];
            for (uniform int bit = 0; bit < 8; bit++) {
                crc = (crc & 1) != 0 ? (crc >> 1) ^ 0xedb88320u : crc >> 1;
            }
        }
        checksums[i] = ~crc;
    }
}

export void power_mod(const uniform uint32 bases[], uniform uint32 exponent, uniform uint32 prime, uniform uint32 out[],
                      uniform int len) {
    foreach (i = 0 ... len) {
        uint32 power = 1, square = bases[i];
        for (uniform uint32 bits = exponent; bits != 0; bits >>= 1) {
            if (bits & 1) {
                power = (uint64)power * square % prime;
            }
            square = (uint64)square * square % prime;
        }
        out[i] = power;
    }
}
