//! The error of each transcendental function, over its whole range.
//!
//! docs/maths.md says how to make the sweep denser, and see the worst errors.

use super::quad::{Quad, function};
use super::{anywhere, fraction, may_be_flushed, special};
use crate::harness::devices;
use lanecast::{Error, prelude::*};

/// The contract's bound, in units in the last place.
pub const MAX_ERROR: f64 = 3.5;

/// How many arguments of each kind are tried.
fn samples() -> usize {
    std::env::var("LANECAST_MATHS_SAMPLES").map_or(300, |samples| samples.parse().expect("a number of samples"))
}

/// Makes an argument from a seed.
type Spread<T> = Box<dyn Fn(usize) -> T>;

fn between<T: Float>(low: f64, high: f64) -> Spread<T> {
    Box::new(move |seed| T::from_f64(low + (high - low) * fraction(seed)))
}

/// Magnitudes from `2^low` to `2^high`, with either sign, added to `centre`.
fn around<T: Float>(centre: f64, low: f64, high: f64) -> Spread<T> {
    Box::new(move |seed| {
        let magnitude = (low + (high - low) * fraction(seed)).exp2();
        T::from_f64(centre + if fraction(!seed / 2) < 0.5 { magnitude } else { -magnitude })
    })
}

/// The logarithm of the greatest float.
fn overflow<T: Float>() -> f64 {
    T::MAX.to_f64().ln()
}

/// What every function is tried on.
fn general<T: Float>() -> Vec<Spread<T>> {
    let subnormal = between(0.0, T::MIN_POSITIVE.to_f64());
    let least = T::MIN_POSITIVE.to_f64().log2();
    vec![
        Box::new(anywhere),
        subnormal,
        // The halves, differences and squares of these may be subnormal, and a GPU may flush them.
        around(0.0, least, least + 8.0),
        around(0.0, least / 2.0 - 4.0, least / 2.0 + 30.0),
        around(0.0, -30.0, 34.0),
        around(1.0, -30.0, 0.0),
        between(-1.0, 1.0),
        between(-4.0, 4.0),
    ]
}

fn exponents<T: Float>() -> Vec<Spread<T>> {
    vec![
        between(-1.7 * overflow::<T>(), 1.7 * overflow::<T>()),
        around(overflow::<T>(), -10.0, 1.0),
        between(0.15, 0.6),
    ]
}

fn logarithms<T: Float>() -> Vec<Spread<T>> {
    vec![between(0.5, 2.0), around(-1.0, -30.0, 0.0)]
}

/// Most of the bits of an angle near a multiple of π/2 cancel.
fn angles<T: Float>() -> Vec<Spread<T>> {
    let turns = |quarters: f64| T::from_f64(quarters * std::f64::consts::FRAC_PI_2);
    // Of all the `f32`s and all the `f64`s, these are the nearest.
    let worst = [16367173.0 * 72f64.exp2(), 6381956970095103.0 * 797f64.exp2()];
    vec![
        Box::new(move |seed| turns((seed % 8192) as f64)),
        Box::new(move |seed| turns((28.0 * fraction(seed)).exp2().round())),
        Box::new(move |seed| T::from_f64(worst[seed % 2])),
        between(0.0, 13000.0),
        // Just below where each device's short reduction ends, the angle that it leaves is greatest.
        between(3e5, 5e5),
        between(6e11, 1e12),
        around(std::f64::consts::FRAC_PI_2, -30.0, -2.0),
    ]
}

/// Pairs of arguments. A function of one ignores the second.
type Arguments<T> = Vec<(T, T)>;

fn single<T: Float>(particular: Vec<Spread<T>>) -> Arguments<T> {
    let spreads = general().into_iter().chain(particular);
    let spread = spreads.zip(0..).flat_map(|(spread, kind)| (0..samples()).map(move |i| spread(i + (kind << 32))));
    special().into_iter().chain(spread).map(|x| (x, T::ONE)).collect()
}

/// `second` makes another argument to go with the first, from a number in `-1.0..1.0`.
fn pairs<T: Float>(second: impl Fn(f64, f64) -> f64) -> Arguments<T> {
    let firsts = single::<T>(logarithms());
    let related = firsts
        .iter()
        .enumerate()
        .map(|(i, &(x, _))| (x, T::from_f64(second(x.to_f64(), 2.0 * fraction(i + (99 << 32)) - 1.0))));
    let any = firsts.iter().enumerate().map(|(i, &(x, _))| (x, firsts[(fraction(i) * firsts.len() as f64) as usize].0));
    let special = special().into_iter().flat_map(|x| special().into_iter().map(move |y| (x, y)));
    special.chain(related).chain(any).collect()
}

/// Powers of every size, and those on each side of where the logarithm is refined.
fn powers<T: Float>() -> Arguments<T> {
    let whole_if_negative = |x: f64, y: f64| if x < 0.0 { y.round() } else { y };
    let mut arguments = pairs(|x, spread| whole_if_negative(x, 1.2 * overflow::<T>() * spread / x.abs().ln()));
    arguments.extend(pairs::<T>(|x, spread| whole_if_negative(x, 40.0 * spread)));
    for limit in [4.0, 16.0] {
        arguments.extend(pairs::<T>(|x, spread| whole_if_negative(x, limit * (spread.signum() - spread / 16.0))));
    }
    let near_one = (0..4 * samples()).map(|seed| (between::<T>(0.88, 1.15)(seed), 2.0 * fraction(!seed / 2) - 1.0));
    arguments.extend(near_one.map(|(x, spread)| (x, T::from_f64(overflow::<T>() * spread / x.to_f64().ln()))));
    arguments
}

/// How many of its last places `result` is from `exact`. Where just one answer is right, any other is infinitely far.
fn error<T: Float>((x, y): (T, T), result: T, exact: Quad) -> f64 {
    let nearest = T::from_f64(exact.to_f64());
    let (greatest, least) = (Quad::new(T::MAX.to_f64()).exponent(), Quad::new(T::MIN_POSITIVE.to_f64()).exponent());
    if nearest.is_nan() || result.is_nan() {
        return if nearest.is_nan() == result.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let is_at_limit = [x, y].iter().any(|&argument| argument == T::ZERO || argument.is_infinite());
    let is_float = exact.to_f64() == nearest.to_f64() && (exact - Quad::new(nearest.to_f64())).exponent() < -20000;
    let has_one_answer = exact.exponent() > greatest || is_float && (is_at_limit || nearest == T::ZERO);
    if has_one_answer || result.is_sign_negative() != nearest.is_sign_negative() {
        return if result.to_f64().to_bits() == nearest.to_f64().to_bits() { 0.0 } else { f64::INFINITY };
    }
    // An infinity counts as the float after the greatest.
    let result = match result.is_infinite() {
        true => Quad::new(result.signum().to_f64()).times_two_to(greatest + 1),
        false => Quad::new(result.to_f64()),
    };
    let last_place = exact.exponent().max(least) + Quad::new(T::EPSILON.to_f64()).exponent();
    (result - exact).times_two_to(-last_place).to_f64().abs()
}

pub type Launch<T> = fn(&Device, &[T], &[T], &mut [T]) -> Result<(), Error>;

/// `plain` is checked too, if it is Lanecast's own.
fn sweep<T: Float>(
    name: &str,
    arguments: &[(T, T)],
    exact: fn(Quad, Quad) -> Quad,
    launch: Launch<T>,
    plain: fn(T, T) -> T,
) {
    let (x, y): (Vec<T>, Vec<T>) = arguments.iter().copied().unzip();
    let exact: Vec<Quad> = arguments.iter().map(|(x, y)| exact(Quad::new(x.to_f64()), Quad::new(y.to_f64()))).collect();
    let check = |on: &str, results: &[T], is_excused: &dyn Fn(&[T]) -> bool| {
        let counted = (0..x.len()).filter(|&i| !is_excused(&[x[i], y[i], T::from_f64(exact[i].to_f64())]));
        let errors = counted.map(|i| (error(arguments[i], results[i], exact[i]), i));
        let (worst, i) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("an argument");
        let (float, exact) = (std::any::type_name::<T>(), exact[i].to_f64());
        let report =
            format!("{name} {float} {on}: {worst:.2} ULP at {:?}, with {:?} for {exact:?}", arguments[i], results[i]);
        println!("{report}");
        assert!(worst <= MAX_ERROR, "{report}");
    };
    for device in devices() {
        let mut results = vec![T::ZERO; x.len()];
        launch(device, &x, &y, &mut results).unwrap();
        check(device.name(), &results, &|values| may_be_flushed(device, values));
    }
    if matches!(name, "erf" | "rsqrt") {
        check("plain", &arguments.iter().map(|&(x, y)| plain(x, y)).collect::<Vec<_>>(), &|_| false);
    }
}

macro_rules! functions {
    ($($name:ident: |$x:pat_param, $y:pat_param| $result:expr, $exact:expr, $arguments:expr;)*) => {$(
        #[test]
        fn $name() {
            if super::quad::LIBRARIES.is_none() {
                return;
            }
            #[device]
            fn on_one<T: Float>($x: T, $y: T) -> T {
                $result
            }

            #[kernel]
            fn each<T: Float>(x: &[T], y: &[T], results: &mut [T]) {
                for i in parallel(0..results.len()) {
                    results[i] = on_one(x[i], y[i]);
                }
            }

            fn of<T: Float>() -> Launch<T> {
                let launch: Launch<T> = |device, x, y, results| each::launch(device, x, y, results);
                sweep(stringify!($name), &$arguments, $exact, launch, on_one);
                launch
            }
            let (single, double) = (of(), of());
            if stringify!($y) == "_" && std::env::var_os("LANECAST_EVERY_F32").is_some() {
                super::exhaustive::check(stringify!($name), single, double);
            }
        }
    )*};
}

macro_rules! unary {
    ($name:literal) => {
        |x, _| function!($name, (Quad) -> Quad)(x)
    };
}

macro_rules! binary {
    ($name:literal) => {
        |x, y| function!($name, (Quad, Quad) -> Quad)(x, y)
    };
}

functions! {
    exp: |x, _| x.exp(), unary!("expq"), single(exponents());
    exp2: |x, _| x.exp2(), unary!("exp2q"), single(exponents());
    exp_m1: |x, _| x.exp_m1(), unary!("expm1q"), single(exponents());
    ln: |x, _| x.ln(), unary!("logq"), single(logarithms());
    ln_1p: |x, _| x.ln_1p(), unary!("log1pq"), single(logarithms());
    log2: |x, _| x.log2(), unary!("log2q"), single(logarithms());
    log10: |x, _| x.log10(), unary!("log10q"), single(logarithms());
    log: |x, y| x.log(y), |x, y| (unary!("logq"))(x, y) / (unary!("logq"))(y, x), pairs(|_, spread| 1.0 + spread);
    powf: |x, y| x.powf(y), binary!("powq"), powers();
    cbrt: |x, _| x.cbrt(), unary!("cbrtq"), single(logarithms());
    hypot: |x, y| x.hypot(y), binary!("hypotq"), pairs(|x, spread| x * spread);
    rsqrt: |x, _| lanecast::rsqrt(x), |x, one| one / (unary!("sqrtq"))(x, one), single(logarithms());
    sin: |x, _| x.sin(), unary!("sinq"), single(angles());
    cos: |x, _| x.cos(), unary!("cosq"), single(angles());
    sin_of_both: |x, _| x.sin_cos().0, unary!("sinq"), single(angles());
    cos_of_both: |x, _| x.sin_cos().1, unary!("cosq"), single(angles());
    tan: |x, _| x.tan(), unary!("tanq"), single(angles());
    asin: |x, _| x.asin(), unary!("asinq"), single(vec![between(0.45, 0.75)]);
    acos: |x, _| x.acos(), unary!("acosq"), single(vec![between(0.45, 0.75)]);
    atan: |x, _| x.atan(), unary!("atanq"), single(logarithms());
    atan2: |x, y| x.atan2(y), binary!("atan2q"), pairs(|x, spread| 3.0 * x * spread);
    sinh: |x, _| x.sinh(), unary!("sinhq"), single(exponents());
    cosh: |x, _| x.cosh(), unary!("coshq"), single(exponents());
    tanh: |x, _| x.tanh(), unary!("tanhq"), single(exponents());
    asinh: |x, _| x.asinh(), unary!("asinhq"), single(vec![between(0.0, 0.6)]);
    acosh: |x, _| x.acosh(), unary!("acoshq"), single(vec![between(1.0, 1.2)]);
    atanh: |x, _| x.atanh(), unary!("atanhq"), single(vec![between(0.0, 0.3)]);
    erf: |x, _| lanecast::erf(x), unary!("erfq"), single(vec![between(0.8, 6.5)]);
}
