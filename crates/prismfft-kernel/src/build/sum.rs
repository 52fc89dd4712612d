//! Integer expressions in a normal form: a constant plus multiples of atoms, with known ranges.
//!
//! Dividing such a sum by a constant can usually be done term by term. That turns the points of a
//! butterfly into one base index plus constants, and lets most guards be decided while building.

use indexmap::IndexSet;
use num_integer::Integer;
use rustc_hash::FxBuildHasher;

use crate::ir::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SumId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(usize);

/// A constant plus multiples of atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub constant: i128,
    /// Sorted by atom, with no zero coefficient.
    pub terms: Vec<(AtomId, i128)>,
}

/// What cannot be simplified further: a value of the kernel with its range, or a division by a
/// constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Leaf { value: Value, min: i128, max: i128 },
    Quotient(SumId, i128),
    Remainder(SumId, i128),
}

/// Every sum and atom of a kernel, each kept once.
#[derive(Default)]
pub struct Sums {
    sums: IndexSet<Sum, FxBuildHasher>,
    atoms: IndexSet<Atom, FxBuildHasher>,
    atom_ranges: Vec<(i128, i128)>,
}

impl Sum {
    pub fn constant(constant: i128) -> Self {
        Self { constant, terms: vec![] }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i128, other: &Self) -> Self {
        self.constant += factor * other.constant;
        for &(atom, coefficient) in &other.terms {
            match self.terms.binary_search_by_key(&atom, |&(atom, _)| atom) {
                Ok(found) => self.terms[found].1 += factor * coefficient,
                Err(place) => self.terms.insert(place, (atom, factor * coefficient)),
            }
        }
        self.terms.retain(|&(_, coefficient)| coefficient != 0);
        self
    }
}

impl Sums {
    pub fn get(&self, id: SumId) -> &Sum {
        &self.sums[id.0]
    }

    pub fn atom(&self, id: AtomId) -> Atom {
        self.atoms[id.0]
    }

    /// Simplifies a sum and numbers it. Equal sums get equal numbers.
    pub fn intern(&mut self, mut sum: Sum) -> SumId {
        while let Some(joined) = self.join_digits(&sum) {
            sum = joined;
        }
        SumId(self.sums.insert_full(sum).0)
    }

    /// Rewrites one `x % d + d * (x / d)` as `x`.
    fn join_digits(&self, sum: &Sum) -> Option<Sum> {
        sum.terms.iter().find_map(|&(low, factor)| {
            let Atom::Remainder(whole, divisor) = self.atom(low) else { return None };
            let high = AtomId(self.atoms.get_index_of(&Atom::Quotient(whole, divisor))?);
            sum.terms.contains(&(high, factor * divisor)).then(|| {
                let mut rest = sum.clone();
                rest.terms.retain(|&(atom, _)| atom != low && atom != high);
                rest.plus(factor, self.get(whole))
            })
        })
    }

    pub fn of_atom(&mut self, atom: Atom) -> Sum {
        let (number, new) = self.atoms.insert_full(atom);
        if new {
            self.atom_ranges.push(match atom {
                Atom::Leaf { min, max, .. } => (min, max),
                Atom::Remainder(_, divisor) => (0, divisor - 1),
                Atom::Quotient(sum, divisor) => {
                    let (min, max) = self.range(self.get(sum));
                    (min / divisor, max / divisor)
                }
            });
        }
        match self.atom_ranges[number] {
            (min, max) if min == max => Sum::constant(min),
            _ => Sum { constant: 0, terms: vec![(AtomId(number), 1)] },
        }
    }

    /// Bounds on the value, both inclusive.
    pub fn range(&self, sum: &Sum) -> (i128, i128) {
        sum.terms.iter().fold((sum.constant, sum.constant), |(min, max), &(atom, coefficient)| {
            let (low, high) = self.atom_ranges[atom.0];
            let ends = [coefficient * low, coefficient * high];
            (min + ends[0].min(ends[1]), max + ends[0].max(ends[1]))
        })
    }

    /// Writes `sum` as `divisor * high + low`, with the least `low` that is never negative.
    fn separate(&self, sum: &Sum, divisor: i128) -> (Sum, Sum) {
        let (multiples, terms): (Vec<_>, Vec<_>) =
            sum.terms.iter().partition(|&&(_, coefficient)| coefficient % divisor == 0);
        let mut low = Sum { constant: sum.constant, terms };
        let constant = self.range(&low).0.div_euclid(divisor);
        low.constant -= constant * divisor;
        let terms = multiples.into_iter().map(|(atom, c)| (atom, c / divisor)).collect();
        (Sum { constant, terms }, low)
    }

    /// The quotient and remainder.
    pub fn divide(&mut self, sum: &Sum, divisor: i128) -> (Sum, Sum) {
        let (whole, rest) = self.separate(sum, divisor);
        if self.range(&rest).1 < divisor {
            return (whole, rest);
        }
        // (8x + y) / 32 is x / 4 when y is below 8, whatever y is.
        let mut factors: Vec<i128> = rest.terms.iter().map(|(_, c)| c.gcd(&divisor)).collect();
        factors.sort_unstable();
        for factor in factors.into_iter().rev().filter(|&factor| factor > 1) {
            let (high, low) = self.separate(&rest, factor);
            if self.range(&low).1 < factor {
                let (quotient, remainder) = self.divide(&high, divisor / factor);
                return (whole.plus(1, &quotient), low.plus(factor, &remainder));
            }
        }
        let rest = SumId(self.sums.insert_full(rest).0);
        let quotient = self.of_atom(Atom::Quotient(rest, divisor));
        (whole.plus(1, &quotient), self.of_atom(Atom::Remainder(rest, divisor)))
    }

    /// The value of a sum, given those of its leaves.
    pub fn evaluate(&self, id: SumId, leaf: &impl Fn(Value, i128) -> i128) -> i128 {
        let sum = self.get(id);
        let atom = |id: AtomId| match self.atom(id) {
            Atom::Leaf { value, min, .. } => leaf(value, min),
            Atom::Quotient(sum, divisor) => self.evaluate(sum, leaf) / divisor,
            Atom::Remainder(sum, divisor) => self.evaluate(sum, leaf) % divisor,
        };
        sum.constant
            + sum.terms.iter().map(|&(id, coefficient)| coefficient * atom(id)).sum::<i128>()
    }
}
