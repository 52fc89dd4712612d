//! How one DFT is computed inside a tile.

use std::collections::BTreeSet;
use std::fmt;

/// Of a butterfly's twiddles w¹, w², ... only the powers below this and its multiples are loaded.
/// The others are one product each, which costs less than a load and hardly adds to the error.
pub const LOADED_POWERS: usize = 4;

/// A way to compute a DFT on chip.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// One stage of butterflies for each radix.
    Stockham(Vec<usize>),
    /// A prime length, as a cyclic convolution one shorter.
    Rader {
        /// The radices of that convolution's transforms.
        radices: Vec<usize>,
    },
    /// Any length, as a convolution about twice as long. A shorter one gets only the first bins
    /// right.
    Bluestein {
        /// The length of the DFT.
        len: usize,
        /// The radices of that convolution's transforms.
        radices: Vec<usize>,
    },
    /// The product of two lengths, by one Cooley-Tukey step.
    Split(Box<Recipe>, Box<Recipe>),
}

impl Recipe {
    /// The length of the DFT.
    pub fn length(&self) -> usize {
        match self {
            Self::Stockham(radices) => radices.iter().product(),
            Self::Rader { radices } => radices.iter().product::<usize>() + 1,
            Self::Bluestein { len, .. } => *len,
            Self::Split(first, second) => first.length() * second.length(),
        }
    }

    /// The same DFT, starting with the radix on which this one ends.
    pub(crate) fn reversed(&self) -> Self {
        match self {
            Self::Stockham(radices) => Self::Stockham(radices.iter().rev().copied().collect()),
            other => other.clone(),
        }
    }

    pub(super) fn name_algorithms(&self, names: &mut BTreeSet<&'static str>) {
        let name = match self {
            Self::Stockham(radices) if radices.len() <= 1 => "butterfly",
            Self::Stockham(_) => "Stockham",
            Self::Rader { .. } => "Rader",
            Self::Bluestein { .. } => "Bluestein",
            Self::Split(first, second) => {
                first.name_algorithms(names);
                second.name_algorithms(names);
                "Cooley-Tukey"
            }
        };
        names.insert(name);
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |radices: &[usize]| radices.iter().map(usize::to_string).collect::<Vec<_>>().join("*");
        match self {
            Self::Stockham(radices) if radices.is_empty() => f.write_str("1"),
            Self::Stockham(radices) => f.write_str(&list(radices)),
            Self::Rader { radices } => write!(f, "Rader {} ({})", self.length(), list(radices)),
            Self::Bluestein { len, radices } => write!(f, "Bluestein {len} ({})", list(radices)),
            Self::Split(first, second) => write!(f, "{first} * {second}"),
        }
    }
}
