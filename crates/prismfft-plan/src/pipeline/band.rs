//! Matrices whose rows are zero outside one stretch, such as a filter bank.

use std::fmt;
use std::ops::Range;

/// A real matrix, of which only each row's stretch from its first to its last non-zero is kept.
///
/// ```
/// // Two triangular filters over four bins.
/// let bank = prismfft::Band::new([[1.0, 0.5, 0.0, 0.0], [0.0, 0.5, 1.0, 0.5]]);
/// assert_eq!(bank.shape(), [2, 4]);
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Band {
    /// The length of each row as it was given.
    pub(crate) lens: Vec<usize>,
    /// Where each row's stretch starts, and the bits of its entries.
    rows: Vec<(usize, Vec<u64>)>,
}

impl Band {
    /// Takes whole rows, which must all have one length.
    pub fn new<T: Into<f64>>(rows: impl IntoIterator<Item: IntoIterator<Item = T>>) -> Self {
        let trim = |row: Vec<f64>| {
            let start = row.iter().position(|&entry| entry != 0.0).unwrap_or(0);
            let end = row.iter().rposition(|&entry| entry != 0.0).map_or(0, |last| last + 1);
            (row.len(), (start, row[start..end].iter().map(|entry| entry.to_bits()).collect()))
        };
        let (lens, rows) =
            rows.into_iter().map(|row| trim(row.into_iter().map(Into::into).collect())).unzip();
        Self { lens, rows }
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.lens.first().copied().unwrap_or(0)]
    }

    /// The columns of each row's stretch.
    #[doc(hidden)]
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        self.rows.iter().map(|(start, entries)| *start..start + entries.len())
    }

    /// The length of the longest stretch, or 1 if all are empty.
    pub(crate) fn width(&self) -> usize {
        self.stretches().map(|stretch| stretch.len()).fold(1, usize::max)
    }

    #[doc(hidden)]
    pub fn entry(&self, row: usize, column: usize) -> f64 {
        let (start, entries) = &self.rows[row];
        let bits = column.checked_sub(*start).and_then(|position| entries.get(position));
        bits.map_or(0.0, |&bits| f64::from_bits(bits))
    }

    pub(crate) fn transposed(&self) -> Self {
        let [rows, columns] = self.shape();
        Self::new((0..columns).map(|column| (0..rows).map(move |row| self.entry(row, column))))
    }
}

impl fmt::Debug for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Band").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
