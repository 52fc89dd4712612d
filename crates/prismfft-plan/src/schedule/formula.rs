//! What a pass computes for each point, before, between or after its DFTs.
//!
//! Views have become positions, and short sums have been written out, so a formula is straight-line
//! code on single elements.

use std::iter::zip;
use std::sync::Arc;

use num_complex::Complex64;

use super::{Callback, Guard, Lengths, Position};
use crate::pipeline::{Pointwise, Site};
use crate::{Array, Format, Role, Slot, Texture};

/// Terms in the order in which they are computed. The last is the result, unless it is a store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    /// Each with whether it is complex.
    pub terms: Vec<(Term, bool)>,
}

/// One step of a [`Formula`]. It names earlier ones by their positions.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// What the DFT before has made of this point, times a factor.
    Point(f64),
    /// An element, or zero where its guards fail.
    Load(Element),
    /// This entry of the parameters.
    Parameter(usize),
    /// A number.
    Scalar(Complex64),
    /// A position, as a number.
    Coordinate(Position),
    /// A function of some terms.
    Apply(Pointwise, Vec<usize>),
    /// A term, or zero where the guards fail.
    Masked(usize, Vec<Guard>),
    /// The caller's function of a term, if it takes one, or zero where the guards fail.
    Call(Callback, Option<usize>, Site),
    /// Writes a term where the element's guards hold.
    Store(Element, usize),
}

/// The element of an array that belongs to each point.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// The array's first plane.
    pub slot: Slot,
    /// What a printed plan calls it, if anything.
    pub name: Option<Arc<str>>,
    /// The array.
    pub array: Arc<Array>,
    /// What holds it, if that is no buffer.
    pub texture: Option<Texture>,
    /// The array has these at their most. Its strides shrink with them, so that no gaps open.
    pub lengths: Lengths,
    /// Where in it.
    pub site: Site,
    /// Whether the slot is bound at a run's first item, so that axis 0 counts from there.
    pub is_batched: bool,
}

impl Element {
    /// Each element of an array in a buffer, at its own coordinates.
    pub(crate) fn direct(slot: Slot, array: Array) -> Self {
        let (site, array) = (Site::everywhere(array.shape.len()), Arc::new(array));
        Self {
            slot,
            name: None,
            array,
            texture: None,
            lengths: Lengths::new(),
            site,
            is_batched: true,
        }
    }

    /// Its number, counting from the start of the slot's footprint, with every length at its most.
    pub fn index(&self) -> Position {
        let terms = zip(&self.site.at, &self.array.strides);
        let start = Position::default() + self.start() as i64;
        terms.fold(start, |sum, (at, &by)| sum + at.clone() * by as i64)
    }

    /// Its number in any run, as a sum of positions that are each multiplied by some variable
    /// lengths.
    pub fn variable_index(&self) -> Vec<(Position, Vec<&Position>)> {
        let Array { shape, strides, .. } = &*self.array;
        let term = |at: Position, distance: usize, enclosed: usize| {
            let is_enclosed = |&axis: &usize| shape[axis] > 1 && strides[axis] < enclosed;
            let axes = Vec::from_iter(self.lengths.keys().copied().filter(is_enclosed));
            let fixed = axes.iter().fold(distance, |distance, &axis| distance / shape[axis]);
            (at * fixed as i64, axes.iter().map(|axis| &self.lengths[axis]).collect())
        };
        let terms = zip(&self.site.at, strides).map(|(at, &by)| term(at.clone(), by, by));
        terms.chain([term(Position::default() + 1, self.start(), usize::MAX)]).collect()
    }

    /// Its offset, if it lies in scratch. That of any other array is part of the slot's footprint.
    fn start(&self) -> usize {
        if self.slot.role == Role::Scratch { self.array.offset } else { 0 }
    }

    /// Whether it can be accessed as an aligned pair of numbers. It can if it is an interleaved
    /// complex number, or a real one beside its neighbour along `packed_axis` or in the other
    /// column of an input.
    pub fn moves_pairs(&self, packed_axis: Option<usize>) -> bool {
        let stays_paired = |axis| {
            let is_alike = |guard: &Guard| !guard.position.uses(axis) || guard.keeps_pairs(axis);
            // A variable length may be odd, whatever its most is.
            let is_even = |(at, factors): &(Position, Vec<_>)| {
                factors.is_empty() || at.is_even() && !at.uses(axis)
            };
            self.index().keeps_pairs(axis)
                && self.variable_index().iter().all(is_even)
                && self.site.guards.iter().all(is_alike)
        };
        match self.array.format {
            Format::Real if self.texture.is_none() && self.array.offset.is_multiple_of(2) => {
                packed_axis.is_some_and(stays_paired) || self.is_one_of_two_columns()
            }
            format => format == Format::Interleaved,
        }
    }

    /// Whether it is, say, I or Q in an input of the shape `[samples, 2]`.
    fn is_one_of_two_columns(&self) -> bool {
        let (Array { shape, strides, .. }, at) = (&*self.array, &self.site.at);
        let Some((&1, outer)) = strides.split_last() else { return false };
        (self.slot.role, shape[outer.len()]) == (Role::Input, 2)
            && at[outer.len()].steps.is_empty()
            && self.lengths.is_empty()
            && self.site.guards.is_empty()
            && outer.iter().all(|stride| stride.is_multiple_of(2))
    }

    /// The axis along which points share a texel.
    pub fn channel_axis(&self) -> Option<usize> {
        let axis = self.texture?.axes(self.site.at.len())[3]?;
        self.site.at[axis].as_axis().filter(|_| self.array.shape[axis] > 1)
    }

    /// Whether its guards or a function of a position depend on a coordinate.
    pub(crate) fn is_nonlinear_in(&self, axis: usize) -> bool {
        self.site.guards.iter().any(|guard| guard.position.uses(axis))
            || self.site.at.iter().any(|at| at.is_nonlinear_in(axis))
    }
}

impl Formula {
    /// Only loads an element.
    pub(crate) fn loading(element: Element) -> Self {
        let complex = element.array.format != Format::Real;
        Self { terms: vec![(Term::Load(element), complex)] }
    }

    /// Only stores the point.
    pub(crate) fn storing(element: Element) -> Self {
        let complex = element.array.format != Format::Real;
        Self { terms: vec![(Term::Point(1.0), complex), (Term::Store(element, 0), complex)] }
    }

    /// What it loads.
    pub fn loads(&self) -> impl Iterator<Item = &Element> {
        self.terms
            .iter()
            .filter_map(|(term, _)| if let Term::Load(from) = term { Some(from) } else { None })
    }

    /// What it stores.
    pub fn stores(&self) -> impl Iterator<Item = &Element> {
        self.terms
            .iter()
            .filter_map(|(term, _)| if let Term::Store(to, _) = term { Some(to) } else { None })
    }

    /// What it loads or stores.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.loads().chain(self.stores())
    }

    pub(crate) fn elements_mut(&mut self) -> impl Iterator<Item = &mut Element> {
        self.terms.iter_mut().filter_map(|(term, _)| match term {
            Term::Load(element) | Term::Store(element, _) => Some(element),
            _ => None,
        })
    }

    /// The caller's functions that it calls.
    pub fn callbacks(&self) -> impl Iterator<Item = &Callback> {
        self.terms
            .iter()
            .filter_map(|(term, _)| if let Term::Call(own, ..) = term { Some(own) } else { None })
    }

    /// Whether a term is zero wherever the guards of all its loads and calls fail, and so needs no
    /// mask.
    pub fn vanishes(&self, term: usize) -> bool {
        use Pointwise::*;
        let is_finite =
            |term: usize| matches!(self.terms[term].0, Term::Scalar(x) if x.is_finite());
        let mut found: Vec<bool> = Vec::new();
        for (term, _) in &self.terms[..=term] {
            let all = |args: &[usize]| args.iter().all(|&arg| found[arg]);
            found.push(match term {
                Term::Load(_) | Term::Call(..) => true,
                Term::Scalar(value) => *value == Complex64::ZERO,
                Term::Masked(inner, _) => found[*inner],
                Term::Apply(Multiply, args) => {
                    let is_harmless = |&arg: &usize| found[arg] || is_finite(arg);
                    args.iter().any(|&arg| found[arg]) && args.iter().all(is_harmless)
                }
                Term::Apply(
                    Negate | Conjugate | Re | Im | SquaredAbs | Add | Subtract | Complex,
                    args,
                ) => all(args),
                _ => false,
            });
        }
        found[term]
    }

    /// Every position in it, with those that others are functions of. For an element of a buffer
    /// only its number counts.
    pub fn positions(&self) -> Vec<Position> {
        let mut positions = Vec::new();
        let mut add =
            |position: &Position| position.visit(&mut |each| positions.push(each.clone()));
        for (term, _) in &self.terms {
            let guards = match term {
                Term::Load(element) | Term::Store(element, _) => {
                    match element.texture {
                        Some(_) => element.site.at.iter().for_each(&mut add),
                        None => add(&element.index()),
                    }
                    &element.site.guards[..]
                }
                Term::Call(_, _, site) => {
                    site.at.iter().for_each(&mut add);
                    &site.guards
                }
                Term::Coordinate(position) => {
                    add(position);
                    &[]
                }
                Term::Masked(_, guards) => guards,
                _ => &[],
            };
            guards.iter().for_each(|guard| add(&guard.position));
        }
        positions
    }

    /// Gives the axes other numbers. The coordinate along one that gets none is 0.
    pub(crate) fn renumber(&mut self, number: &impl Fn(usize) -> Option<usize>) {
        for (term, _) in &mut self.terms {
            let (at, guards) = match term {
                Term::Load(Element { site, .. })
                | Term::Store(Element { site, .. }, _)
                | Term::Call(_, _, site) => (&mut site.at[..], &mut site.guards[..]),
                Term::Coordinate(position) => (std::slice::from_mut(position), &mut [][..]),
                Term::Masked(_, guards) => (&mut [][..], &mut guards[..]),
                _ => continue,
            };
            for position in at.iter_mut().chain(guards.iter_mut().map(|guard| &mut guard.position))
            {
                *position = position.renumbered(number);
            }
        }
    }

    /// Whether a function only scales the point by a parameter.
    fn is_scaling(&self, function: Pointwise, args: &[usize]) -> bool {
        let terms = || args.iter().map(|&arg| &self.terms[arg].0);
        function == Pointwise::Multiply
            && terms().any(|term| matches!(term, Term::Point(_)))
            && terms().any(|term| matches!(term, Term::Parameter(_)))
    }

    fn functions(&self) -> impl Iterator<Item = Pointwise> {
        self.terms.iter().filter_map(|(term, _)| match term {
            Term::Apply(function, args) if !self.is_scaling(*function, args) => Some(*function),
            _ => None,
        })
    }

    /// About its instructions for each point, beyond moving and scaling that.
    pub fn instructions(&self) -> usize {
        self.functions().map(Pointwise::instructions).sum()
    }

    /// What a printed plan says of it: the arrays that have names, and each function once.
    pub(crate) fn words(&self) -> Vec<String> {
        let noun = |verb: &str, element: &Element| match (&element.name, element.texture) {
            (Some(name), _) => Some(format!("{verb} {name}")),
            (None, texture) => texture.map(|_| format!("texture {verb}")),
        };
        let functions = self.functions().map(|function| function.name().to_owned());
        let all = (self.loads().filter_map(|from| noun("load", from)))
            .chain(functions)
            .chain(self.callbacks().map(|_| "callback".to_owned()))
            .chain(self.stores().filter_map(|to| noun("store", to)));
        all.fold(Vec::new(), |mut words, word| {
            words.extend((!words.contains(&word)).then_some(word));
            words
        })
    }
}
