//! Lists the recipes worth trying for the DFTs of a pass.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::once;
use std::rc::Rc;

use super::bluestein::padded_lengths;
use super::chip::Chip;
use crate::PrimeAlgorithm;
use crate::lists::distinct;
use crate::numbers::{divisors, largest_prime_factor};
use crate::schedule::{Recipe, Step};

/// Each is tried as the largest radix. They span the trade between registers and exchanges.
pub const RADIX_CAPS: [usize; 7] = [4, 8, 10, 13, 16, 22, 32];

/// Remembers the recipes of each length, which many candidate passes share.
#[derive(Default)]
pub struct RecipeCache {
    known: RefCell<HashMap<RecipeKey, Rc<[Recipe]>>>,
}

/// A length, the bins that are wanted, a cap, and the chip's largest radix.
type RecipeKey = (usize, usize, usize, usize);

impl RecipeCache {
    /// Copies of `body` with its DFTs' recipes filled in, in each way worth trying.
    pub fn bodies(&self, chip: &Chip, body: &[Step]) -> Vec<Vec<Step>> {
        let mut bodies: Vec<Vec<Step>> = Vec::new();
        let caps = |chip| RADIX_CAPS.map(|cap| (chip, cap));
        for (chip, cap) in chip.variants().flat_map(caps) {
            let (chip, cap) = (&chip, cap.min(chip.largest_radix));
            let options = |step: usize| self.recipes(chip, &body[step..], cap).len();
            for variant in 0..(0..body.len()).map(options).fold(1, usize::max) {
                let filled = self.fill(chip, body, cap, variant);
                if !bodies.contains(&filled) {
                    bodies.push(filled);
                }
            }
        }
        bodies
    }

    /// The body with recipe number `variant` for each DFT, or the last that it has.
    fn fill(&self, chip: &Chip, body: &[Step], cap: usize, variant: usize) -> Vec<Step> {
        let mut filled = body.to_vec();
        let mut previous: Option<(usize, Recipe)> = None;
        for (number, step) in filled.iter_mut().enumerate() {
            if let Step::Dft { dim, recipe } = step {
                let options = self.recipes(chip, &body[number..], cap);
                let chosen = &options[variant.min(options.len() - 1)];
                // A second DFT along one dimension reverses the first one's radices, and so starts
                // with the points that each thread already holds.
                let forward = previous.take().filter(|(own, _)| own == dim);
                *recipe = forward.map_or_else(|| chosen.clone(), |(_, forward)| forward.reversed());
                previous = Some((*dim, recipe.clone()));
            }
        }
        filled
    }

    /// The recipes for the first of these steps, or none unless it is a DFT.
    fn recipes(&self, chip: &Chip, steps: &[Step], cap: usize) -> Rc<[Recipe]> {
        let [Step::Dft { dim, recipe }, rest @ ..] = steps else { return Rc::new([]) };
        let len = recipe.length();
        // Half of the bins will do before a `DropMirror`, unless a later DFT is to reverse this
        // recipe.
        let returns =
            rest.iter().any(|step| matches!(step, Step::Dft { dim: own, .. } if own == dim));
        let is_halved = matches!(rest, [Step::DropMirror { .. }, ..]) && !returns;
        let bins = if is_halved { len / 2 + 1 } else { len };
        let mut known = self.known.borrow_mut();
        known
            .entry((len, bins, cap, chip.largest_radix))
            .or_insert_with(|| recipes(chip, len, bins, cap).into())
            .clone()
    }
}

/// At least one recipe for the first `bins` of `len`, with no radix over `cap` unless it is prime.
pub fn recipes(chip: &Chip, len: usize, bins: usize, cap: usize) -> Vec<Recipe> {
    // The first and last radices decide how the loads and stores coalesce, so try both ends.
    let orders = |len| {
        let descending = radices(len, cap);
        let ascending: Vec<usize> = descending.iter().rev().copied().collect();
        let differs = ascending != descending;
        once(descending).chain(differs.then_some(ascending))
    };
    let prime = largest_prime_factor(len);
    if prime <= chip.largest_radix {
        return orders(len).map(Recipe::Stockham).collect();
    }
    let mut found = Vec::new();
    if prime < len {
        let rest = recipes(chip, len / prime, len / prime, cap).swap_remove(0);
        let split = |first| Recipe::Split(Box::new(first), Box::new(rest.clone()));
        found.extend(recipes(chip, prime, prime, cap).into_iter().map(split));
    } else if chip.can_use_rader(prime) {
        found.extend(orders(prime - 1).map(|radices| Recipe::Rader { radices }));
    }
    if chip.choices.primes != Some(PrimeAlgorithm::Rader) || !chip.can_use_rader(prime) {
        let padded = distinct([bins, len].map(|bins| padded_lengths(len, bins)).concat());
        let padded = padded.into_iter().flat_map(orders);
        found.extend(padded.map(|radices| Recipe::Bluestein { len, radices }));
    }
    found
}

/// The fewest radices, and of those the most even, so that every stage keeps all threads busy.
///
/// The largest comes first.
pub fn radices(len: usize, cap: usize) -> Vec<usize> {
    let cap = cap.max(largest_prime_factor(len));
    let allowed: Vec<usize> = divisors(len, cap).into_iter().skip(1).collect();
    (0..).find_map(|stages| most_even(len, stages, &allowed)).expect("every prime is allowed")
}

/// `stages` descending radices from `allowed`, which ascends, with the smallest sum.
fn most_even(len: usize, stages: u32, allowed: &[usize]) -> Option<Vec<usize>> {
    if stages == 0 {
        return (len == 1).then(Vec::new);
    }
    let leads = |&(_, &radix): &(usize, &usize)| {
        len.is_multiple_of(radix) && radix.saturating_pow(stages) >= len
    };
    let complete = |(position, &radix): (usize, &usize)| {
        let rest = most_even(len / radix, stages - 1, &allowed[..=position])?;
        Some([vec![radix], rest].concat())
    };
    let lists = allowed.iter().enumerate().filter(leads).filter_map(complete);
    lists.min_by_key(|radices| radices.iter().sum::<usize>())
}

#[cfg(test)]
mod tests {
    use super::radices;

    #[test]
    fn radices_are_few_and_even() {
        assert_eq!(radices(1, 16), []);
        assert_eq!(radices(1024, 16), [16, 8, 8]);
        assert_eq!(radices(1080, 16), [12, 10, 9]);
        assert_eq!(radices(16384, 32), [32, 32, 16]);
        assert_eq!(radices(62, 8), [31, 2]);
    }
}
