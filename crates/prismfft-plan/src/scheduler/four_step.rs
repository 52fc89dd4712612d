//! Turns a factorisation into passes: the Cooley-Tukey algorithm through memory, which for two
//! factors is known as the four-step algorithm.
//!
//! For N = A * B, write sample n as `a * B + b` and bin k as `p + A * q`. Then
//!
//! ```text
//! X[p + A q] = Σ_b root(B, b q) · root(N, b p) · Σ_a root(A, a p) · x[a B + b]
//! ```
//!
//! The first pass turns digit `a` into `p` and stores it at `p + A * b`. Every digit then already
//! has its final place, so later passes work in place and need no scratch.

use super::chain::{Chain, Data, Draft, DraftEnd};
use super::factorisations::Factorisation;
use crate::array::aligned_row;
use crate::schedule::{Digit, Dim, Map, Recipe, Step};

/// An axis as a product of factors.
struct Factored {
    axis: usize,
    /// In the order in which they are transformed; just the length for an untransformed axis.
    lens: Vec<usize>,
    /// The pass that transforms each; empty for an untransformed axis.
    passes: Vec<usize>,
    real: bool,
    /// The number of its first dimension in every pass.
    first_dim: usize,
}

/// The passes of a factorisation. If the input is real, the factorisation's first axis is the real
/// axis.
pub fn chain(input: &Data, factorisation: &Factorisation) -> Chain {
    let real_axis =
        factorisation.passes[0].first().filter(|_| !input.complex).map(|factor| factor.axis);
    let mut axes: Vec<Factored> = Vec::new();
    for (axis, &len) in input.shape.iter().enumerate() {
        let numbered = factorisation.passes.iter().enumerate();
        let all = numbered.flat_map(|(pass, factors)| factors.iter().map(move |f| (pass, f)));
        let (passes, mut lens): (Vec<_>, Vec<_>) =
            all.filter(|(_, factor)| factor.axis == axis).map(|(pass, f)| (pass, f.len)).unzip();
        if lens.is_empty() {
            lens.push(len);
        }
        let first_dim = axes.iter().map(|earlier| earlier.lens.len()).sum();
        axes.push(Factored { axis, lens, passes, real: real_axis == Some(axis), first_dim });
    }

    let mut drafts: Vec<Draft> = Vec::new();
    for (pass, factors) in factorisation.passes.iter().enumerate() {
        let loaded = drafts.last().map_or(input, |previous| &previous.store.data).clone();
        let stored = Data {
            shape: axes.iter().map(|axis| axis.len_after(pass)).collect(),
            complex: input.complex || real_axis.is_some(),
        };
        let mut order: Vec<usize> = factors.iter().map(|factor| factor.axis).collect();
        order.dedup();
        drafts.push(Draft {
            dims: axes.iter().flat_map(|axis| axis.dims(pass)).collect(),
            load: DraftEnd {
                data: loaded,
                maps: axes.iter().filter_map(|a| a.load_map(pass)).collect(),
            },
            body: order.iter().flat_map(|&axis| axes[axis].steps(pass)).collect(),
            store: DraftEnd {
                data: stored,
                maps: axes.iter().filter_map(|a| a.fold(pass)).collect(),
            },
        });
    }
    Chain { drafts, estimate: factorisation.estimate }
}

impl Factored {
    fn len(&self) -> usize {
        self.lens.iter().product()
    }

    /// Whether the first factor is transformed as half as many complex numbers. Otherwise real data
    /// is given zero imaginary parts, which is as cheap if that factor is a single butterfly.
    fn packed(&self) -> bool {
        self.real && self.lens[0].is_multiple_of(2) && self.passes.get(1) != Some(&0)
    }

    /// The weight of digit `i` in a sample's number.
    fn sample_weight(&self, i: usize) -> usize {
        self.lens[i + 1..].iter().product()
    }

    /// Whether all of its factors have been transformed once `pass` has run.
    fn complete_after(&self, pass: usize) -> bool {
        self.passes.last().is_none_or(|&last| last <= pass)
    }

    /// Digit `i` as it lies in memory once `pass` has stored it.
    fn digit_after(&self, pass: usize, i: usize) -> Digit {
        let bins = self.lens[0] / 2 + 1;
        let first_period = match self.real && !self.complete_after(pass) {
            true => aligned_row(bins),
            false => self.lens[0],
        };
        match i {
            0 => Digit { len: if self.real { bins } else { self.lens[0] }, weight: 1 },
            _ => {
                let weight = first_period * self.lens[1..i].iter().product::<usize>();
                Digit { len: self.lens[i], weight }
            }
        }
    }

    /// Its length in memory once `pass` has stored it.
    fn len_after(&self, pass: usize) -> usize {
        if self.real && self.complete_after(pass) {
            return self.len() / 2 + 1;
        }
        let Digit { len, weight } = self.digit_after(pass, self.lens.len() - 1);
        len * weight
    }

    /// Its digits in a pass. Once it is complete, the first stands for all of it.
    fn dims(&self, pass: usize) -> Vec<Dim> {
        let axis = self.axis;
        if pass > 0 && self.complete_after(pass - 1) {
            let whole = Digit { len: self.len_after(pass), weight: 1 };
            let unused = Digit { len: 1, weight: 0 };
            let carry = |digit| Dim { axis, load: digit, store: digit, transformed: false };
            return (0..self.lens.len())
                .map(|i| carry(if i == 0 { whole } else { unused }))
                .collect();
        }
        let dim = |i: usize| {
            let per_point = if i == 0 && self.packed() { 2 } else { 1 };
            let load = match pass {
                0 => Digit {
                    len: self.lens[i] / per_point,
                    weight: self.sample_weight(i) * per_point,
                },
                _ => self.digit_after(pass - 1, i),
            };
            let transformed = self.passes.get(i) == Some(&pass);
            Dim { axis, load, store: self.digit_after(pass, i), transformed }
        };
        (0..self.lens.len()).map(dim).collect()
    }

    fn load_map(&self, pass: usize) -> Option<Map> {
        let pack = || Map::Pack { axis: self.axis, distance: self.sample_weight(0) };
        (pass == 0 && self.packed()).then(pack)
    }

    /// The Hermitian fold at the end of a real axis. Only half of the first factor's bins were
    /// kept, so some results lie past the middle, and are stored as their mirror images.
    fn fold(&self, pass: usize) -> Option<Map> {
        let folds = self.real && self.lens.len() > 1 && self.passes.last() == Some(&pass);
        folds.then(|| Map::Hermitian { axis: self.axis, len: self.len(), period: self.lens[0] })
    }

    fn steps(&self, pass: usize) -> Vec<Step> {
        let mut steps = Vec::new();
        for i in (0..self.passes.len()).filter(|&i| self.passes[i] == pass) {
            let (dim, len) = (self.first_dim + i, self.lens[i]);
            let dft = |len| Step::Dft { dim, recipe: Recipe::Stockham(vec![len]) };
            steps.extend(match i {
                0 if self.packed() => vec![dft(len / 2), Step::RealSplit { dim, len }],
                0 if self.real => vec![dft(len), Step::DropMirror { dim, len }],
                0 => vec![dft(len)],
                _ => vec![self.twiddle_before(i), dft(len)],
            });
        }
        steps
    }

    /// The twiddle between factors `i - 1` and `i`: the bin of the former, times the samples of all
    /// that are left.
    fn twiddle_before(&self, i: usize) -> Step {
        let digit = |later| (self.first_dim + later, self.sample_weight(later));
        Step::Twiddle {
            order: self.lens[i - 1..].iter().product::<usize>() as u64,
            bin: self.first_dim + i - 1,
            sample: (i..self.lens.len()).map(digit).collect(),
        }
    }
}
