export void haversine(const uniform double latitudes[], const uniform double longitudes[], uniform double latitude,
                      uniform double longitude, uniform double distances[], uniform int len) {
    uniform double cosine = cos(latitude);
    foreach (i = 0 ... len) {
        double north = sin((latitudes[i] - latitude) / 2);
        double east = sin((longitudes[i] - longitude) / 2);
        double a = north * north + cosine * cos(latitudes[i]) * east * east;
        distances[i] = 2 * 6371 * atan2(sqrt(a), sqrt(1 - a));
    }
}

export void morse(const uniform double lengths[], uniform double depth, uniform double stiffness, uniform double rest,
                  uniform double energies[], uniform double forces[], uniform int len) {
    foreach (i = 0 ... len) {
        double decay = exp(-stiffness * (lengths[i] - rest));
        energies[i] = depth * (1 - decay) * (1 - decay);
        forces[i] = -2 * depth * stiffness * decay * (1 - decay);
    }
}

export void asian_call(const uniform double shocks[], uniform int steps, uniform double spot, uniform double strike,
                       uniform double rate, uniform double volatility, uniform double payoffs[], uniform int len) {
    uniform double dt = 1 / (uniform double)steps;
    uniform double drift = (rate - volatility * volatility / 2) * dt, diffusion = volatility * sqrt(dt);
    uniform double discount = exp(-rate);
    foreach (i = 0 ... len) {
        double price = spot, total = 0;
        for (uniform int k = 0; k < steps; k++) {
            price *= exp(drift + diffusion * shocks[i * steps + k]);
            total += price;
        }
        payoffs[i] = discount * max(total / steps - strike, (double)0);
    }
}
