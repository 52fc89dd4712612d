//! NumPy's `longdouble`. A file does not say which format it has, so, as in NumPy, it is this
//! machine's: the x87's 80 bits and 48 of padding, or else IEEE 754's binary128.

use anyhow::{Result, ensure};

const IS_X87: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

/// On Windows and on Apple's own processors, it is just a double.
pub const BYTES: usize = if cfg!(windows) || cfg!(target_os = "macos") && !IS_X87 { 8 } else { 16 };

/// Both formats have a sign and then 15 bits of exponent, which are all set for infinity and NaN.
const MAX_EXPONENT: i32 = 0x7fff;
const BIAS: i32 = MAX_EXPONENT / 2;

/// The nearest f64 to a number of 16 bytes.
pub fn nearest(bits: u128) -> Result<f64> {
    // The x87 stores the leading 1 that binary128 leaves out.
    let (fraction_bits, top) = if IS_X87 { (63, bits >> 64) } else { (112, bits >> 112) };
    let (one, exponent) = (1u128 << fraction_bits, top as i32 & MAX_EXPONENT);
    let fraction = bits & (one - 1);
    ensure!(
        !IS_X87 || exponent == 0 || bits & one != 0,
        "its longdouble is that of another kind of processor: convert it there with array.astype(float)"
    );
    let magnitude = match exponent {
        MAX_EXPONENT if fraction == 0 => f64::INFINITY,
        MAX_EXPONENT => f64::NAN,
        0 => 0.0,
        _ => {
            let significand = (one | fraction) as f64 / one as f64;
            // The power comes in two halves, since one for a subnormal result would itself be 0.
            let power = exponent - BIAS;
            let rounded = significand * 2f64.powi(power / 2) * 2f64.powi(power - power / 2);
            ensure!(rounded.is_finite(), "it has a value out of the range of f64");
            // A value that underflows stays above 0, so that `read_data` can refuse an array of them.
            rounded.max(0f64.next_up())
        }
    };
    Ok(if top >> 15 & 1 == 1 { -magnitude } else { magnitude })
}
