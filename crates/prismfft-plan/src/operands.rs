//! A small map from slots.

use std::ops::{Index, IndexMut};

use crate::Slot;

/// A run with no more operands than this allocates nothing to list them.
const FEW: usize = 6;

type Entry<T> = (Slot, Option<T>);

/// A list that is inline while it is short. `SmallVec` would make one of references invariant in
/// their lifetime.
#[derive(Clone, Debug)]
enum List<T> {
    /// The number of entries in use, and the entries.
    Few(usize, [Entry<T>; FEW]),
    Many(Vec<Entry<T>>),
}

/// At most one value for each slot, in the order of the slots.
#[derive(Clone, Debug)]
pub struct Operands<T>(List<T>);

impl<T> Operands<T> {
    /// The slots that have a value.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T)> + Clone {
        self.entries().iter().filter_map(|(slot, value)| Some((*slot, value.as_ref()?)))
    }

    /// The same, to be changed.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Slot, &mut T)> {
        self.entries_mut().iter_mut().filter_map(|(slot, value)| Some((*slot, value.as_mut()?)))
    }

    /// The values, in the order of their slots.
    pub fn into_values(mut self) -> impl Iterator<Item = T> {
        (0..self.entries().len()).filter_map(move |position| self.entries_mut()[position].1.take())
    }

    /// Converts each value.
    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> Operands<U> {
        self.filter_map(|_, value| Some(convert(value)))
    }

    /// Converts each value, or leaves it out.
    pub fn filter_map<'a, U>(
        &'a self,
        mut convert: impl FnMut(Slot, &'a T) -> Option<U>,
    ) -> Operands<U> {
        self.iter().filter_map(|(slot, value)| Some((slot, convert(slot, value)?))).collect()
    }

    fn find(&self, slot: Slot) -> Result<usize, usize> {
        self.entries().binary_search_by_key(&slot, |&(own, _)| own)
    }

    fn entries(&self) -> &[Entry<T>] {
        match &self.0 {
            List::Few(len, few) => &few[..*len],
            List::Many(many) => many,
        }
    }

    fn entries_mut(&mut self) -> &mut [Entry<T>] {
        match &mut self.0 {
            List::Few(len, few) => &mut few[..*len],
            List::Many(many) => many,
        }
    }

    fn insert(&mut self, position: usize, slot: Slot) {
        match &mut self.0 {
            List::Few(len @ ..FEW, few) => (few[*len].0, *len) = (slot, *len + 1),
            List::Few(_, few) => {
                let all = few.iter_mut().map(|(own, value)| (*own, value.take()));
                self.0 = List::Many(all.chain([(slot, None)]).collect());
            }
            List::Many(many) => many.push((slot, None)),
        }
        self.entries_mut()[position..].rotate_right(1);
    }
}

impl<T> Default for Operands<T> {
    fn default() -> Self {
        Self(List::Few(0, std::array::from_fn(|_| (Slot::INPUT, None))))
    }
}

impl<T> Index<Slot> for Operands<T> {
    type Output = Option<T>;

    fn index(&self, slot: Slot) -> &Option<T> {
        self.find(slot).map_or(&None, |position| &self.entries()[position].1)
    }
}

impl<T> IndexMut<Slot> for Operands<T> {
    fn index_mut(&mut self, slot: Slot) -> &mut Option<T> {
        let found = self.find(slot).inspect_err(|&position| self.insert(position, slot));
        &mut self.entries_mut()[found.unwrap_or_else(|position| position)].1
    }
}

impl<T> Extend<(Slot, T)> for Operands<T> {
    fn extend<I: IntoIterator<Item = (Slot, T)>>(&mut self, values: I) {
        values.into_iter().for_each(|(slot, value)| self[slot] = Some(value));
    }
}

impl<T> FromIterator<(Slot, T)> for Operands<T> {
    fn from_iter<I: IntoIterator<Item = (Slot, T)>>(values: I) -> Self {
        let mut operands = Self::default();
        operands.extend(values);
        operands
    }
}

impl<T: PartialEq> PartialEq for Operands<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
