//! Computes a formula for a patch of points, term by term. Each is rounded to the precision of the
//! arithmetic, so that comparisons come out as on any other device.

use std::iter::{once, zip};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use prismfft_plan::pipeline::Pointwise;
use prismfft_plan::schedule::{Element, Formula, Position, Term};
use prismfft_plan::{Role, Slot};

use crate::blocks::{PATCH_POINTS, Patch};
use crate::lanes::vectorized;
use crate::locate::{Cursor, Progression};
use crate::memory::Memory;
use crate::pointwise::{self, Values};
use crate::rows::Arithmetic;
use crate::storage::Plane;

/// A formula, with what can be worked out before it runs.
pub(crate) struct Evaluator {
    /// Each term, and whether its value is complex.
    terms: Vec<(Term, bool)>,
    /// For each term, the index of its element if it has one.
    indices: Vec<Position>,
    /// For each term, whether that index is linear.
    is_linear: Vec<bool>,
    /// For each term, whether its value is read.
    is_needed: Vec<bool>,
}

/// What a formula is given beside its arrays.
#[derive(Clone, Copy)]
pub(crate) struct Scalars<'a> {
    pub parameters: &'a [f64],
    /// The first item of the batch that the temporaries hold.
    pub first_item: usize,
}

impl Evaluator {
    pub fn new(Formula { terms }: Formula) -> Self {
        let index = |(term, _): &(Term, bool)| match term {
            Term::Load(element) | Term::Store(element, _) => element.index(),
            _ => Position::default(),
        };
        let mut is_needed =
            Vec::from_iter(terms.iter().map(|(term, _)| matches!(term, Term::Store(..))));
        is_needed[terms.len() - 1] = true;
        for (number, (term, _)) in terms.iter().enumerate().rev() {
            match term {
                _ if !is_needed[number] || scaling(&terms, number).is_some() => {}
                Term::Apply(_, args) => args.iter().for_each(|&arg| is_needed[arg] = true),
                Term::Masked(arg, _) | Term::Store(_, arg) => is_needed[*arg] = true,
                _ => {}
            }
        }
        let is_linear = |(term, _): &(Term, bool)| {
            matches!(term, Term::Load(element) | Term::Store(element, _)
                if element.lengths.is_empty() && element.index().derived().next().is_none())
        };
        let (indices, is_linear) =
            (terms.iter().map(index).collect(), terms.iter().map(is_linear).collect());
        Self { indices, is_linear, is_needed, terms }
    }

    /// The numbers that hold the values of all its terms for one patch.
    pub fn registers(&self) -> usize {
        self.terms.len() * 2 * PATCH_POINTS
    }

    pub fn is_complex(&self) -> bool {
        self.terms[self.terms.len() - 1].1
    }

    /// Makes the formula's stores and returns its result. `transformed` has the block's lines.
    pub fn compute<'r, T: Arithmetic>(
        &self,
        memory: &mut impl Memory,
        scalars: Scalars,
        patch: &mut Patch,
        transformed: &[T],
        registers: &'r mut [T],
    ) -> &'r [T] {
        let count = patch.count();
        let span = |term: usize| {
            term * 2 * PATCH_POINTS..term * 2 * PATCH_POINTS + count * width(self.terms[term].1)
        };
        for (number, &(ref term, complex)) in
            self.terms.iter().enumerate().filter(|&(number, _)| self.is_needed[number])
        {
            let (earlier, result) = registers[..span(number).end].split_at_mut(span(number).start);
            let (values, width) = (|term: usize| &earlier[span(term)], width(complex));
            let address = |element, cursor: Cursor| self.address(number, element, scalars, cursor);
            match *term {
                _ if let Some(factor) = self.factor::<T>(number, scalars) => match complex {
                    true => scale::<T, Complex<T>>(patch, transformed, result, |z| z * factor),
                    false => scale::<T, T>(patch, transformed, result, |x| x * factor),
                },
                Term::Load(ref from)
                    if self.is_linear[number] && patch.is_within(&from.site.guards) =>
                {
                    self.load_linear(number, memory, scalars, patch, result)
                }
                Term::Store(ref to, value)
                    if self.is_linear[number] && patch.is_within(&to.site.guards) =>
                {
                    self.store_linear(number, memory, scalars, patch, values(value))
                }
                Term::Load(ref from) => patch.each_row(result, |cursor, row| {
                    cursor.walk(
                        row.len() / width,
                        &from.site.guards,
                        |cursor| address(from, cursor),
                        |points, positions| {
                            let values = &mut row[points.start * width..points.end * width];
                            match positions {
                                Some(positions) => {
                                    load(memory, from, once((positions, values)), width)
                                }
                                None => values.fill(T::zero()),
                            }
                        },
                    );
                }),
                Term::Store(ref to, value) => {
                    let width = self::width(self.terms[value].1);
                    let mut rows = values(value).chunks_exact(patch.row_len() * width);
                    patch.each_row(result, |cursor, _| {
                        let row = rows.next().expect("each row has its values");
                        cursor.walk(
                            row.len() / width,
                            &to.site.guards,
                            |cursor| address(to, cursor),
                            |points, positions| {
                                let stretch = positions
                                    .map(|positions| (positions, &row[points.start * width..]));
                                store(memory, to, stretch.into_iter(), width);
                            },
                        );
                    });
                }
                Term::Parameter(number) => result.fill(T::narrow(scalars.parameters[number])),
                Term::Scalar(z) if complex => {
                    cast_slice_mut(result).fill(Complex::new(T::narrow(z.re), T::narrow(z.im)))
                }
                Term::Scalar(x) => result.fill(T::narrow(x.re)),
                Term::Coordinate(ref position) => patch.each_row(result, |cursor, row| {
                    cursor.walk(
                        row.len(),
                        &[],
                        |cursor| cursor.locate(position),
                        |points, positions| {
                            let Progression { start, step, .. } =
                                positions.expect("there is no guard");
                            zip(&mut row[points], 0..)
                                .for_each(|(x, n)| *x = T::narrow((start + n * step) as f64));
                        },
                    );
                }),
                Term::Apply(function, ref args) => {
                    // There are one to three arguments: this takes the first, middle and last.
                    let args = [0, args.len() / 2, args.len() - 1]
                        .map(|n| Values::new(values(args[n]), self.terms[args[n]].1));
                    pointwise::apply(function, args, result, complex);
                }
                Term::Masked(inner, ref guards) => {
                    result.copy_from_slice(values(inner));
                    if patch.is_within(guards) {
                        continue;
                    }
                    patch.each_row(result, |cursor, row| {
                        cursor.walk(
                            row.len() / width,
                            guards,
                            |cursor| cursor.locate(&self.indices[number]),
                            |points, positions| {
                                if positions.is_none() {
                                    row[points.start * width..points.end * width].fill(T::zero());
                                }
                            },
                        );
                    });
                }
                Term::Point(_) => unreachable!("it is a scaling"),
                Term::Call(..) => unreachable!("source text is refused when it is planned"),
            }
        }
        &registers[span(self.terms.len() - 1)]
    }

    /// Whether it only loads an array, or only scales the transformed points and stores them.
    pub fn only_moves(&self) -> bool {
        let last = self.terms.len() - 1;
        self.is_linear[last]
            && match self.terms[last].0 {
                Term::Load(ref from) => from.site.guards.is_empty(),
                Term::Store(ref to, value) => {
                    to.site.guards.is_empty()
                        && scaling(&self.terms, value).is_some()
                        && self.is_needed.iter().filter(|&&is| is).count() == 2
                }
                _ => false,
            }
    }

    /// Runs a formula that [only moves](Self::only_moves), directly between memory and a block's lines.
    pub fn move_lines<T: Arithmetic>(
        &self,
        memory: &mut impl Memory,
        scalars: Scalars,
        patch: &Patch,
        lines: &mut [T],
    ) {
        let last = self.terms.len() - 1;
        let Term::Store(_, value) = self.terms[last].0 else {
            return self.load_linear(last, memory, scalars, patch, lines);
        };
        if let Some(factor) = self.factor::<T>(value, scalars).filter(|&factor| factor != T::one())
        {
            vectorized!(for x in &mut lines[..patch.count() * width(self.terms[value].1)] {
                *x *= factor;
            });
        }
        self.store_linear(last, memory, scalars, patch, lines);
    }

    /// What a term multiplies the transformed point by, if it does only that.
    fn factor<T: Arithmetic>(&self, term: usize, scalars: Scalars) -> Option<T> {
        let (factor, parameter) = scaling(&self.terms, term)?;
        Some(T::narrow(factor * parameter.map_or(1.0, |number| scalars.parameters[number])))
    }

    fn address(
        &self,
        term: usize,
        element: &Element,
        scalars: Scalars,
        cursor: Cursor,
    ) -> Progression {
        let mut positions = cursor.address(element, &self.indices[term]);
        if element.slot.role == Role::Scratch && element.is_batched {
            positions.start -= (scalars.first_item * element.array.strides[0]) as i64;
        }
        positions
    }

    fn load_linear<T: Arithmetic>(
        &self,
        term: usize,
        memory: &impl Memory,
        scalars: Scalars,
        patch: &Patch,
        values: &mut [T],
    ) {
        let (Term::Load(ref from), complex) = self.terms[term] else {
            unreachable!("it is a load")
        };
        let (len, rows) =
            patch.linear_rows(&self.indices[term], |at| self.address(term, from, scalars, at));
        load(
            memory,
            from,
            zip(rows, values.chunks_exact_mut(len * width(complex))),
            width(complex),
        );
    }

    fn store_linear<T: Arithmetic>(
        &self,
        term: usize,
        memory: &mut impl Memory,
        scalars: Scalars,
        patch: &Patch,
        values: &[T],
    ) {
        let Term::Store(ref to, value) = self.terms[term].0 else { unreachable!("it is a store") };
        let (len, rows) =
            patch.linear_rows(&self.indices[term], |at| self.address(term, to, scalars, at));
        let width = width(self.terms[value].1);
        store(memory, to, zip(rows, values.chunks_exact(len * width)), width);
    }
}

/// The numbers in a value.
pub(crate) fn width(complex: bool) -> usize {
    1 + usize::from(complex)
}

/// The factor, and the parameter if any, by which a term scales the transformed point, if it does
/// only that.
fn scaling(terms: &[(Term, bool)], number: usize) -> Option<(f64, Option<usize>)> {
    match terms[number].0 {
        Term::Point(factor) => Some((factor, None)),
        Term::Apply(Pointwise::Multiply, ref args) => {
            match (&terms[args[0]].0, &terms[args[1]].0) {
                (&Term::Point(factor), &Term::Parameter(parameter)) => {
                    Some((factor, Some(parameter)))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn scale<T: Pod, V: Pod>(patch: &Patch, lines: &[T], values: &mut [T], scaled: impl Fn(V) -> V) {
    patch.take(cast_slice(lines), cast_slice_mut(values), scaled);
}

fn slot(element: &Element, plane: Plane) -> Slot {
    let first = if element.slot.role == Role::Scratch { Slot::SCRATCH } else { element.slot };
    Slot { imaginary: plane.index == 1, ..first }
}

fn load<'v, T: Arithmetic>(
    memory: &impl Memory,
    from: &Element,
    rows: impl Iterator<Item = (Progression, &'v mut [T])>,
    width: usize,
) {
    let planes = Plane::all_of(&from.array, width);
    for (elements, values) in rows {
        for plane in planes.clone() {
            memory.read(slot(from, plane), elements, plane.element_bytes(), |bytes, part, done| {
                plane.read(bytes, part, &mut values[done * width..]);
            });
        }
    }
}

fn store<'v, T: Arithmetic>(
    memory: &mut impl Memory,
    to: &Element,
    rows: impl Iterator<Item = (Progression, &'v [T])>,
    width: usize,
) {
    let planes = Plane::all_of(&to.array, width);
    for (elements, values) in rows {
        for plane in planes.clone() {
            memory.write(slot(to, plane), elements, plane.element_bytes(), |bytes, part, done| {
                plane.write(bytes, part, &values[done * width..]);
            });
        }
    }
}
