//! Cosine and sine transforms, as a DFT between index maps.
//!
//! Maps are listed from memory inwards, so a store's list reads from its last step to its first.

use std::f64::consts::SQRT_2;

use super::chain::{Chain, Data, in_sequence};
use super::fourier;
use super::planner::Planner;

use crate::fuse::Section;
use crate::schedule::{Affine, Dim, Map, Step};
use crate::table::root;
use crate::{Kind, TrigType};

/// Up to this length, a product with the matrix takes less time than memory does.
const LONGEST_MATRIX: usize = 16;

/// An unnormalised DCT or DST.
#[derive(Clone, Copy)]
pub struct Trig {
    sine: bool,
    trig_type: TrigType,
    orthogonalize: bool,
}

/// A DCT or DST along one axis, as a DFT and the maps around it.
struct AsDft {
    load: Vec<Map>,
    dft: Dft,
    store: Vec<Map>,
}

enum Dft {
    FromReal(usize),
    ToReal(usize),
    Complex(usize),
}

impl Trig {
    pub fn of(section: &Section) -> Option<Self> {
        let (sine, trig_type) = match section.kinds.first()?.forward_trig() {
            Kind::Dct(trig_type) => (false, trig_type),
            Kind::Dst(trig_type) => (true, trig_type),
            _ => return None,
        };
        Some(Self { sine, trig_type, orthogonalize: section.orthogonalize })
    }

    /// The factor that each axis's chain leaves to the formula after it.
    pub fn gain(self) -> f64 {
        match self.trig_type {
            TrigType::I | TrigType::III => 1.0,
            TrigType::II | TrigType::IV => 2.0,
        }
    }

    /// The whole effect of an axis of length 1.
    pub fn unit_gain(self) -> f64 {
        match (self.trig_type, self.orthogonalize) {
            (TrigType::I, _) | (TrigType::II, false) => 2.0,
            (TrigType::III, false) => 1.0,
            (TrigType::IV, _) | (_, true) => SQRT_2,
        }
    }

    /// Ways to transform real data: with passes for each axis, or with one for each tile of short axes.
    pub fn chains(self, planner: &Planner, data: &Data, axes: &[usize]) -> Vec<Chain> {
        let each = |axes: &[usize]| {
            let along = axes.iter().map(|&axis| self.along(planner, data, axis));
            along.fold(vec![Chain::default()], in_sequence)
        };
        let longest = LONGEST_MATRIX.min(planner.chip.largest_radix);
        let (mut left, mut by_matrices) = (axes.to_vec(), Chain::default());
        loop {
            let mut points = 1;
            let (short, others): (Vec<usize>, Vec<usize>) = left.iter().partition(|&&axis| {
                let len = data.shape[axis];
                let fits = len <= longest && points * len <= planner.chip.tile_points;
                points *= if fits { len } else { 1 };
                fits
            });
            if short.len() < 2 {
                break;
            }
            (left, by_matrices) =
                (others, by_matrices.then(self.by_matrices(planner, data, &short)));
        }
        let mut chains = each(axes);
        if left.len() < axes.len() {
            chains.splice(0..0, in_sequence(vec![by_matrices], each(&left)));
        }
        chains
    }

    /// One pass that multiplies each of these axes by its matrix.
    fn by_matrices(self, planner: &Planner, data: &Data, axes: &[usize]) -> Chain {
        let mut chain = fourier::forward(planner, data, &[]).remove(0);
        let draft = &mut chain.drafts[0];
        // The contiguous axis comes last, so that a load's neighbouring threads take neighbours.
        for &axis in axes.iter().rev() {
            let (dim, len) = (draft.dims.iter().position(|dim| dim.axis == axis), data.shape[axis]);
            let dim = dim.expect("a copy carries each axis");
            let entries =
                (0..len * len).map(|at| self.entry(len, at / len, at % len) / self.gain());
            draft.dims[dim].transformed = true;
            draft.body.push(Step::Matrix { dim, entries: entries.collect() });
        }
        chain
    }

    /// What sample `n` adds to bin `k`, by SciPy's definitions.
    fn entry(self, len: usize, k: usize, n: usize) -> f64 {
        // Where a DCT starts at frequency or sample 0, the DST starts at 1.
        let (shift, last) = (usize::from(self.sine), len - 1);
        let (exponent, order) = match self.trig_type {
            TrigType::I => ((k + shift) * (n + shift), 2 * (last + 2 * shift)),
            TrigType::II => ((k + shift) * (2 * n + 1), 4 * len),
            TrigType::III => ((2 * k + 1) * (n + shift), 4 * len),
            TrigType::IV => ((2 * k + 1) * (2 * n + 1), 8 * len),
        };
        let root = root(order as u64, exponent as u64);
        let kind = if self.sine { Kind::Dst(self.trig_type) } else { Kind::Dct(self.trig_type) };
        let [samples, bins] = kind.end_points();
        let (is_end_sample, is_end_bin) = (samples.contains(n, len), bins.contains(k, len));
        let weight = match (is_end_sample, self.orthogonalize) {
            (false, _) => 2.0,
            (true, false) => 1.0,
            (true, true) => SQRT_2,
        };
        let weight = if is_end_bin && self.orthogonalize { weight / SQRT_2 } else { weight };
        weight * if self.sine { -root.im } else { root.re }
    }

    /// Ways to transform one axis.
    fn along(self, planner: &Planner, data: &Data, axis: usize) -> Vec<Chain> {
        let AsDft { load, dft, store } = self.as_dft(axis, data.shape[axis]);
        let dfts = match dft {
            Dft::FromReal(len) => {
                fourier::forward(planner, &data.resized(axis, len, false), &[axis])
            }
            Dft::ToReal(len) => fourier::to_real(planner, &data.resized(axis, len, false), &[axis]),
            Dft::Complex(1) => fourier::forward(planner, &data.resized(axis, 1, true), &[]),
            Dft::Complex(len) => fourier::forward(planner, &data.resized(axis, len, true), &[axis]),
        };
        let chains = Vec::from_iter(
            dfts.into_iter().map(|chain| chain.loading(data, &load).storing(data, &store)),
        );
        chains.iter().filter_map(interleaving_on_chip).chain(chains.iter().cloned()).collect()
    }

    fn as_dft(self, axis: usize, len: usize) -> AsDft {
        let weight = |position, raise| Map::Weight { axis, position, raise };
        let mut as_dft = match self.trig_type {
            TrigType::I if self.sine => return dst1(axis, len),
            TrigType::I => dct1(axis, len),
            TrigType::II => dct2(axis, len),
            TrigType::III => dct3(axis, len),
            TrigType::IV if len.is_multiple_of(2) => even_dct4(axis, len),
            TrigType::IV => odd_dct4(axis, len),
        };
        if self.orthogonalize {
            // These maps belong to the DCT, even where a DST is made of it below.
            let [samples, bins] = Kind::Dct(self.trig_type).end_points();
            as_dft.load.splice(0..0, samples.positions(len).map(|position| weight(position, true)));
            as_dft.store.splice(0..0, bins.positions(len).map(|position| weight(position, false)));
        }

        // A DST is the DCT with one side reversed and the other's odd points negated.
        if self.sine {
            let (mut before, mut after) = (Map::Reverse { axis, len }, Map::Alternate { axis });
            if self.trig_type == TrigType::II {
                std::mem::swap(&mut before, &mut after);
            }
            as_dft.load.insert(0, before);
            as_dft.store.insert(0, after);
        }
        as_dft
    }
}

/// A variant of a chain that undoes Makhoul's reordering in its tile, if that holds whole lines.
/// Its stores are then contiguous.
fn interleaving_on_chip(chain: &Chain) -> Option<Chain> {
    let mut chain = chain.clone();
    let draft = chain.drafts.last_mut()?;
    let [.., Map::EvenThenOdd { axis, len }, Map::Pack { distance: 1, .. }] = draft.store.maps[..]
    else {
        return None;
    };
    let holds_all = |dim: &Dim| dim.axis == axis && dim.transformed && 2 * dim.store.len == len;
    draft.body.push(Step::Interleave { dim: draft.dims.iter().position(holds_all)? });
    draft.store.maps.remove(draft.store.maps.len() - 2);
    Some(chain)
}

/// The real part of the spectrum of the even extension.
fn dct1(axis: usize, len: usize) -> AsDft {
    let load = vec![Map::EvenExtension { axis, len }];
    AsDft { load, dft: Dft::FromReal(2 * (len - 1)), store: vec![] }
}

/// Minus the imaginary part of the spectrum of the odd extension, from bin 1 on.
fn dst1(axis: usize, len: usize) -> AsDft {
    let imaginary = Map::Parts { axis, len, re: None, im: Affine { start: -1, step: 1 } };
    AsDft {
        load: vec![Map::OddExtension { axis, len }],
        dft: Dft::FromReal(2 * (len + 1)),
        store: vec![imaginary, Map::Conjugate],
    }
}

/// Makhoul: with V the spectrum of the reordered samples,
/// `y[k] - i y[N - k] = 2 exp(-πi k/2N) V[k]`.
fn dct2(axis: usize, len: usize) -> AsDft {
    let [parts, twiddle] = makhoul_bins(axis, len);
    AsDft {
        load: vec![Map::EvenThenOdd { axis, len }],
        dft: Dft::FromReal(len),
        store: vec![parts, Map::Conjugate, twiddle],
    }
}

/// Type II run backwards.
fn dct3(axis: usize, len: usize) -> AsDft {
    let store = vec![Map::EvenThenOdd { axis, len }];
    AsDft { load: makhoul_bins(axis, len).to_vec(), dft: Dft::ToReal(len), store }
}

/// The maps between the bins `V[k]` and the results `y[k]` and `y[N - k]`.
fn makhoul_bins(axis: usize, len: usize) -> [Map; 2] {
    let (re, im) = (Some(Affine { start: 0, step: 1 }), Affine { start: len as i64, step: -1 });
    [
        Map::Parts { axis, len, re, im },
        Map::Rotate { axis, order: 4 * len as u64, first: 0, step: 1 },
    ]
}

/// With Z the DFT of `(x[2n] + i x[N - 1 - 2n]) exp(-πi (4n + 1)/4N)`,
/// `y[2k] - i y[N - 1 - 2k] = 2 exp(-πi k/N) Z[k]`.
fn even_dct4(axis: usize, len: usize) -> AsDft {
    let (re, im) = (Some(Affine { start: 0, step: 2 }), Affine { start: len as i64 - 1, step: -2 });
    let parts = Map::Parts { axis, len, re, im };
    let rotate = |first| Map::Rotate { axis, order: 8 * len as u64, first, step: 4 };
    AsDft {
        load: vec![parts.clone(), rotate(1)],
        dft: Dft::Complex(len / 2),
        store: vec![parts, Map::Conjugate, rotate(0)],
    }
}

/// With Z the DFT of the reordered `(-1)ⁿ x[n]` times `exp(-πi j/N)`,
/// `y[k] = 2 Re(exp(-πi (2k + 1)/4N) Z[k])`.
fn odd_dct4(axis: usize, len: usize) -> AsDft {
    let rotate = |first, step| Map::Rotate { axis, order: 8 * len as u64, first, step };
    AsDft {
        load: vec![Map::Alternate { axis }, Map::EvenThenOdd { axis, len }, rotate(0, 4)],
        dft: Dft::Complex(len),
        store: vec![rotate(1, 2)],
    }
}
