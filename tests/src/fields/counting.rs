//! Counts the bytes that really leave a rank.

use std::cell::Cell;

use prismfft::Result;
use prismfft::distributed::Transport;

/// A transport that adds the size of its messages to a counter.
pub struct Counting<'a, T>(pub T, pub &'a Cell<u64>);

impl<T: Transport> Transport for Counting<'_, T> {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn ranks(&self) -> usize {
        self.0.ranks()
    }

    fn all_gather(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.0.all_gather(bytes)
    }

    fn exchange(
        &mut self,
        sends: &[(usize, &[u8])],
        receives: &mut [(usize, &mut [u8])],
    ) -> Result<()> {
        sends.iter().for_each(|(_, message)| self.1.update(|sent| sent + message.len() as u64));
        self.0.exchange(sends, receives)
    }
}
