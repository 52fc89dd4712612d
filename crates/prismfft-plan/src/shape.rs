//! Lists of lengths, however the caller holds them.

/// One number for each axis: an array, a vector, any iterator of `usize`, or a slice.
///
/// `Item` is `usize` or `&usize`, and is inferred.
pub trait Shape<Item> {
    /// The numbers.
    fn into_vec(self) -> Vec<usize>;
}

impl<I: IntoIterator<Item = usize>> Shape<usize> for I {
    fn into_vec(self) -> Vec<usize> {
        self.into_iter().collect()
    }
}

impl<'a, S: AsRef<[usize]> + ?Sized> Shape<&'a usize> for &'a S {
    fn into_vec(self) -> Vec<usize> {
        self.as_ref().to_vec()
    }
}
