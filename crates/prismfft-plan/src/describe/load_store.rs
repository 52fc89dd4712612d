//! The caller's load and store steps, checked and turned into nodes. Every device takes their
//! meaning from here.

use std::iter::zip;
use std::ops::Range;

use num_complex::Complex64;

use super::step_order::{self, Hazards};
use super::steps::{RealResult, StepName};
use crate::array::packed_strides;
use crate::pipeline::{Expr, Op, Operand, Padding, Storage};
use crate::schedule::{Callback, Lengths, Side};
use crate::{
    Array, Callbacks, Error, Factors, Layout, Load, MAX_ELEMENTS, Number, Pipeline, Precision,
    Result, Store,
};

/// The input or the output of a plain transform or convolution.
pub(super) struct End<'a> {
    pub layout: &'a Layout,
    pub callbacks: Option<&'a Callbacks>,
    pub precision: Precision,
    /// What an input holds, unless that is the precision or a step says otherwise.
    pub stored_as: Option<Number>,
    pub in_place: bool,
    /// The axes that the steps refer to.
    pub axes: &'a [usize],
    /// Those of them that take a transform.
    pub transformed: &'a [usize],
    pub shape: &'a [usize],
    /// The variable lengths of an input.
    pub lengths: Lengths,
    /// Room for the rows of an in-place real transform.
    pub padded_shape: &'a [usize],
    pub complex: bool,
    /// The axis along which this end is a half spectrum.
    pub halved_axis: Option<usize>,
}

/// An operand, and the words by which a tuning file knows its steps, from the memory's side
/// inwards.
pub(super) struct Stored {
    pub array: Array,
    pub words: Vec<String>,
}

/// The part of a transformed axis that is in memory, after any shift.
struct Kept {
    axis: usize,
    range: Range<usize>,
    is_part: bool,
    is_shifted: bool,
}

impl End<'_> {
    /// Declares the input, and takes the steps from there to this end.
    pub fn load<'p>(&self, pipeline: &'p Pipeline, load: &Load) -> Result<(Expr<'p>, Stored)> {
        let stored = load.stored.as_ref().map(|lens| lens.iter().map(|&len| 0..len).collect());
        let (shape, kept) = self.arrange("pad_from", stored, load.shifts())?;
        let framed = load.hop.map(|hop| frames(self.layout, &shape, hop)).transpose()?;
        let callback = self.callback(Side::Load, &shape, self.complex)?;
        let sample = load.samples.map(|(sample, _)| sample.into());
        let number = sample.or(self.stored_as).unwrap_or(self.precision.into());
        let layout = framed.as_ref().unwrap_or(self.layout);
        for (step, is_taken) in [("frames", framed.is_some()), ("samples", load.samples.is_some())]
        {
            require(self.layout.texels().is_none() || !is_taken, step, || {
                "the input is a texture".into()
            })?;
        }
        let operand =
            self.operand("input", layout, &shape, self.complex, number, callback.as_ref())?;
        let (array, storage, mut words) = (operand.array.clone(), operand.storage, vec![]);

        let mut x = pipeline.read(Operand { lengths: self.lengths.clone(), ..operand });
        let [zero, scale] = load.samples.map_or([0.0, 1.0], |(_, bits)| bits.map(f64::from_bits));
        if load.samples.is_some() {
            let usable = self.is_finite(zero) && self.precision.is_normal(scale);
            require(usable, "samples", || format!("{zero:e} and {scale:e} are no zero and scale"))?;
            let is_read = storage != Storage::Callback;
            require(is_read, "samples", || "a callback takes the place of the input".into())?;
            x = match (zero, self.complex) {
                (0.0, _) => x,
                (_, true) => x - Complex64::new(zero, zero),
                (_, false) => x - zero,
            } * scale;
            words.push(format!("convert {} bytes", array.element_bytes()));
        }
        if let Some(callback) = callback {
            x = match callback.replaces {
                true => pipeline.source(Op::Call(callback), shape.clone(), self.complex),
                false => x.then(Op::Call(callback), shape.clone(), self.complex),
            };
            words.push("callback".into());
        }
        if let Some(factors) = &load.factors {
            x = self.multiply(x, factors)?;
            words.push("multiply".into());
        }
        for Kept { axis, range, .. } in &kept {
            x = x.pad(*axis as isize, 0, self.shape[*axis] - range.end, Padding::Zero);
        }
        x = x.ifftshift(shifted_axes(&kept));
        check_order(&load.listed, &kept, load.factors.as_ref(), shape.len(), zero != 0.0)?;
        words.extend(words_of(&kept));
        Ok((x, Stored { array, words }))
    }

    /// Takes the steps from this end to the output, and declares that.
    pub fn store(&self, mut x: Expr<'_>, store: &Store) -> Result<Stored> {
        let (shape, kept) = self.arrange("crop", store.kept.clone(), store.shifts())?;
        let complex = self.complex && store.real_result.is_none();
        let callback = self.callback(Side::Store, &shape, complex)?;
        let number = self.precision.into();
        let operand =
            self.operand("output", self.layout, &shape, complex, number, callback.as_ref())?;

        let mut words = vec![];
        x = x.fftshift(shifted_axes(&kept));
        for Kept { axis, range, .. } in kept.iter().filter(|kept| kept.is_part) {
            x = x.slice(*axis as isize, range.clone());
        }
        if let Some(factors) = &store.factors {
            x = self.multiply(x, factors)?;
            words.push("multiply".to_owned());
        }
        if let Some(real_result) = store.real_result {
            x = match real_result {
                RealResult::Magnitude => x.abs(),
                RealResult::Power => x.squared_abs(),
                RealResult::Decibels(floor) => {
                    let floor = f64::from_bits(floor);
                    require(self.is_finite(floor), "decibels", || {
                        format!("{floor:e} is no finite floor")
                    })?;
                    x.squared_abs().decibels(floor)
                }
            };
            // Tuning files have one word for all three.
            words.push("measure".into());
        }
        if let Some(callback) = callback {
            x = x.then(Op::Call(callback), shape.clone(), complex);
            words.push("callback".into());
        }
        check_order(&store.listed, &kept, store.factors.as_ref(), shape.len(), false)?;
        let words = words.into_iter().rev().chain(words_of(&kept)).collect();
        let array = operand.array.clone();
        x.pipeline().write(operand, x);
        Ok(Stored { array, words })
    }

    fn operand(
        &self,
        noun: &'static str,
        layout: &Layout,
        shape: &[usize],
        complex: bool,
        number: Number,
        callback: Option<&Callback>,
    ) -> Result<Operand> {
        let padded_shape = if shape == self.shape { self.padded_shape } else { shape };
        let operand = Operand::new(noun, layout, [shape, padded_shape], complex, number)?;
        let is_replaced = callback.is_some_and(|callback| callback.replaces);
        let reason = match operand.storage {
            Storage::Texture(_) if self.in_place => "the transform is in place".into(),
            Storage::Texture(_) if is_replaced => "a callback takes its place".into(),
            Storage::Texture(texture) => match texture.axes(shape.len())[3] {
                Some(axis) if self.transformed.contains(&axis) => {
                    format!("axis {axis} holds its channels, and cannot be transformed")
                }
                _ => return Ok(operand),
            },
            _ if is_replaced => return Ok(Operand { storage: Storage::Callback, ..operand }),
            _ => return Ok(operand),
        };
        Err(Error::InvalidTexture { operand: noun, reason })
    }

    /// The shape in memory when only `ranges` of the shifted axes are there.
    fn arrange(
        &self,
        step: &'static str,
        ranges: Option<Vec<Range<usize>>>,
        shift: bool,
    ) -> Result<(Vec<usize>, Vec<Kept>)> {
        let whole = || self.axes.iter().map(|&axis| 0..self.shape[axis]).collect();
        let ranges = ranges.unwrap_or_else(whole);
        let (given, needed) = (ranges.len(), self.axes.len());
        require(given == needed, step, || {
            format!("it lists {given} of {needed} transformed axes")
        })?;
        let (mut shape, mut kept) = (self.shape.to_vec(), Vec::new());
        for (&axis, range) in zip(self.axes, ranges) {
            let len = self.shape[axis];
            require(!range.is_empty() && range.end <= len, step, || {
                format!("{range:?} is empty or ends past the {len} points of axis {axis}")
            })?;
            shape[axis] = range.len();
            let is_shifted = shift && len > 1 && Some(axis) != self.halved_axis;
            kept.push(Kept { axis, is_part: range.len() < len, range, is_shifted });
        }
        Ok((shape, kept))
    }

    fn multiply<'p>(&self, x: Expr<'p>, factors: &Factors) -> Result<Expr<'p>> {
        let (own, shape, count) = (&factors.shape, x.shape(), factors.count());
        let fits = |first: usize| zip(own, &shape[first..]).all(|(&a, &b)| a == b || a == 1);
        require(shape.len().checked_sub(own.len()).is_some_and(fits), "multiply", || {
            format!("the shape {own:?} cannot be broadcast to {shape:?}")
        })?;
        require(own.iter().product::<usize>() == count, "multiply", || {
            format!("{count} values do not fill the shape {own:?}")
        })?;
        require(self.complex || !factors.complex, "multiply", || {
            "the factors are complex, but the data is real".into()
        })?;
        let (largest, precision) = (factors.largest(), self.precision.arithmetic());
        require(precision.holds(largest), "multiply", || {
            format!("the largest factor, {largest:e}, is outside the range of {precision}")
        })?;
        check_coordinates(own)?;
        Ok(x * x.pipeline().constant(factors.clone()))
    }

    fn callback(&self, side: Side, shape: &[usize], complex: bool) -> Result<Option<Callback>> {
        let Some(callbacks) = self.callbacks else { return Ok(None) };
        require(callbacks.load.is_some() || callbacks.store.is_some(), "callbacks", || {
            "no function was named for the load or the store".into()
        })?;
        let named = if side == Side::Load { &callbacks.load } else { &callbacks.store };
        let Some((function, replaces)) = named.clone() else { return Ok(None) };
        let is_name = function.starts_with(|first: char| !first.is_numeric())
            && function.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        require(is_name, "callbacks", || format!("{function:?} is not the name of a function"))?;
        let (source, rank) = (callbacks.source.clone(), shape.len());
        require(rank > 0, "callbacks", || "an array of rank 0 has no coordinates".into())?;
        check_coordinates(shape)?;
        let exactly_once = callbacks.exactly_once;
        Ok(Some(Callback { source, function, side, replaces, complex, rank, exactly_once }))
    }

    fn is_finite(&self, number: f64) -> bool {
        number.is_finite() && self.precision.holds(number)
    }
}

fn shifted_axes(kept: &[Kept]) -> impl Iterator<Item = isize> {
    kept.iter().filter(|kept| kept.is_shifted).map(|kept| kept.axis as isize)
}

fn words_of(kept: &[Kept]) -> impl Iterator<Item = String> {
    let words = kept.iter().flat_map(|kept| [(kept.is_part, "crop"), (kept.is_shifted, "shift")]);
    words.filter(|&(applies, _)| applies).map(|(_, word)| word.to_owned())
}

fn check_order(
    listed: &[StepName],
    kept: &[Kept],
    factors: Option<&Factors>,
    rank: usize,
    has_zero_level: bool,
) -> Result<()> {
    let varies = |axis: usize| {
        factors.is_some_and(|own| {
            own.shape.iter().rev().nth(rank - 1 - axis).is_some_and(|&len| len > 1)
        })
    };
    let shifted = || kept.iter().filter(|kept| kept.is_shifted);
    let shift_moves_an_edge = shifted().any(|kept| kept.is_part);
    let shift_moves_factors = shifted().any(|kept| varies(kept.axis));
    step_order::check(listed, Hazards { shift_moves_an_edge, shift_moves_factors, has_zero_level })
}

/// The layout of overlapping frames.
fn frames(layout: &Layout, shape: &[usize], hop: usize) -> Result<Layout> {
    let packed = layout.get_strides().is_none() && !layout.get_transposed();
    require(packed, "frames", || "the input's layout has strides of its own".into())?;
    let [signals @ .., count, len] = shape else {
        let reason = "it needs an axis that counts frames, and one along them".into();
        return Err(Error::InvalidStep { step: "frames", reason });
    };
    let signal_len = count.saturating_sub(1) as u128 * hop as u128 + *len as u128;
    let span = signals.iter().fold(signal_len, |span, &n| span.saturating_mul(n.max(1) as u128));
    Error::check_limit("elements spanned by a layout", span, MAX_ELEMENTS as u128)?;
    let mut strides =
        packed_strides(&[signals, &[signal_len as usize]].concat(), (0..=signals.len()).rev());
    strides.insert(signals.len(), hop);
    Ok(Layout::strided(strides).offset(layout.get_offset()).planar(layout.get_planar()))
}

/// Kernels count coordinates in 32 bits.
fn check_coordinates(shape: &[usize]) -> Result<()> {
    let longest = shape.iter().copied().max().unwrap_or(0) as u128;
    Error::check_limit("length of an axis that a step depends on", longest, u32::MAX.into())
}

fn require(holds: bool, step: &'static str, reason: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::InvalidStep { step, reason: reason() }) }
}
