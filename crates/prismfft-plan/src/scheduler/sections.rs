//! Fuses a graph for a chip, and finds the batch and the buffers of its sections.

use std::collections::BTreeSet;
use std::iter::zip;

use super::axes::{self, Simplified};
use super::chip::Chip;
use super::footprints;
use super::trig::Trig;
use crate::fuse::{Budget, Fused, Section, fuse};
use crate::schedule::{Combination, Lengths, Term};
use crate::{Factors, Footprint, Graph, Operands, PrimeAlgorithm, Result};

/// A prime may need a tile twice its length, and a texel's four channels share one.
const TILE_POINTS_FOR_A_PRIME: usize = 8;
/// The points that keep a core busy: two tiles of the usual size.
const BUSY_CORE_POINTS: usize = 8192;
/// A section needs its input, its output and its roots.
const FEWEST_BINDINGS: usize = 3;
/// Some drivers allow a million, but each is a pointer that a kernel keeps in registers.
const MOST_BINDINGS: usize = 32;

/// What the passes of a graph are made from.
pub struct Sections {
    /// Axis 0 of each is its batch.
    pub all: Vec<Section>,
    /// How many of the first compute what all items share.
    pub prologue: usize,
    pub items: usize,
    pub items_per_batch_index: usize,
    /// Those of the operands and temporaries.
    pub footprints: Operands<Footprint>,
    pub lengths: Operands<Lengths>,
    pub constants: Vec<Factors>,
}

impl Sections {
    pub fn new(graph: &Graph, chip: &Chip) -> Result<Self> {
        let largest_joined_prime = match chip.choices.primes {
            Some(PrimeAlgorithm::MultiPassBluestein) => chip.largest_radix,
            _ => chip.largest_radix.max(chip.tile_points / TILE_POINTS_FOR_A_PRIME),
        };
        let largest_radix =
            chip.variants().map(|each| each.largest_radix).fold(usize::MAX, usize::min);
        let most = chip.target.limits.bindings.min(MOST_BINDINGS);
        let budget = Budget {
            bindings: most,
            largest_radix,
            largest_joined_prime,
            has_maps: true,
            splits_axes: false,
            tile_points: chip.variants().map(|each| each.tile_points).fold(usize::MAX, usize::min),
            busy_points: chip.target.machine.cores * BUSY_CORE_POINTS,
            ..Budget::HOST
        };
        let with = |bindings| fuse(graph, &Budget { bindings, ..budget }).map(Self::of);

        // An array that is larger than a binding takes several, which only shows now.
        let greediest = with(most)?;
        if !greediest.fits(chip, &budget) {
            for bindings in (FEWEST_BINDINGS..most).rev() {
                let sections = with(bindings)?;
                if sections.fits(chip, &budget) {
                    return Ok(sections);
                }
            }
        }
        Ok(greediest)
    }

    fn of(Fused { mut sections, constants }: Fused) -> Self {
        let alone = sections.len() == 1;
        let regrouped =
            Vec::from_iter(sections.iter().map(|section| axes::regroup(section, alone)));
        let batches = Vec::from_iter(regrouped.iter().map(|axes| &axes[0].parts[..]));
        let footprints = footprints::assign(&mut sections, &batches);
        let variable =
            sections.iter().flat_map(Section::elements).filter(|each| !each.lengths.is_empty());
        let lengths = variable
            .flat_map(|each| each.array.planes(each.slot).map(|slot| (slot, each.lengths.clone())))
            .collect();
        let prologue = sections.iter().position(|section| section.batch.is_some()).unwrap_or(0);

        let simplified =
            zip(sections, &regrouped).map(|(section, axes)| axes::simplify(section, axes));
        let simplified = Vec::from_iter(simplified);
        let (items, items_per_batch_index) = simplified
            .last()
            .map_or((0, 0), |last| (last.section.shape[0], last.items_per_batch_index));
        let all = simplified.into_iter().map(with_gain).collect();
        Self { all, prologue, items, items_per_batch_index, footprints, lengths, constants }
    }

    /// Whether each section's buffers can all be bound at once.
    fn fits(&self, chip: &Chip, budget: &Budget) -> bool {
        let limits = &chip.target.limits;
        self.all.iter().all(|section| {
            let slots = BTreeSet::from_iter(
                section.elements().flat_map(|each| each.array.planes(each.slot)),
            );
            let segments =
                |slot| self.footprints[slot].map_or(1, |own| limits.segments(own.item_bytes));
            let lens = section.axes.iter().map(|&axis| section.shape[axis]);
            let tables = match section.reduction {
                Some(Combination::Banded { .. }) => Budget::MOST_TABLES,
                _ => section.kinds.first().map_or(0, |&kind| budget.tables(kind, lens)),
            };
            slots.into_iter().map(segments).sum::<u64>() + tables as u64 <= limits.bindings as u64
        })
    }
}

/// The section, with the factor that a DCT or DST leaves to the formula after it.
fn with_gain(Simplified { mut section, unit_axes, .. }: Simplified) -> Section {
    let Some(trig) = Trig::of(&section) else { return section };
    let gain =
        trig.gain().powi(section.axes.len() as i32) * trig.unit_gain().powi(unit_axes as i32);
    for (term, _) in &mut section.links[1].formula.terms {
        if let Term::Point(factor) = term {
            *factor *= gain;
        }
    }
    section
}
