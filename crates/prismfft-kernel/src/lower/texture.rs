//! Loads and stores the elements of an array that lies in a texture.
//!
//! A texel is written whole. So a thread takes the points of all its channels through the maps and
//! steps, one channel after another, puts the resulting elements aside, and then stores them.

use std::cell::RefCell;

use prismfft_plan::schedule::{Access, View};
use prismfft_plan::{Coordinate, Format, Slot, Texels};

use super::Context;
use super::global::Spot;
use crate::build::{Complex, Index, Real, Texel};
use crate::ir::{Scalar, Space};

/// The texture at one end of a pass, or the two of a planar array.
pub struct Texture<'b> {
    context: &'b Context,
    view: &'b View,
    texels: &'b Texels,
    aside: RefCell<Vec<(Spot<'b>, Complex<'b>)>>,
}

impl<'b> Texture<'b> {
    pub fn of(context: &'b Context, access: &'b Access) -> Option<Self> {
        let (view, texels) = (&access.view, access.texels.as_ref()?);
        Some(Self { context, view, texels, aside: RefCell::default() })
    }

    pub fn load(&self, spot: &Spot<'b>) -> Complex<'b> {
        let element = self.position(self.texels.coordinates[3], spot);
        let load = |slot, pairs| self.texel(slot, pairs, spot).load(element, pairs);
        let slot = self.view.slot;
        match self.view.format {
            Format::Planar => Complex::new(load(slot, false).re, load(slot.imaginary(), false).re),
            format => load(slot, format == Format::Interleaved),
        }
    }

    pub fn put_aside(&self, spot: &Spot<'b>, x: Complex<'b>) {
        self.aside.borrow_mut().push((spot.clone(), x));
    }

    /// Stores what was put aside for this many channels. A map may have made several elements of each
    /// point, but never depends on the channel, so all channels have theirs in the same texels.
    pub fn store(&self, channels: usize) {
        let (aside, slot) = (self.aside.take(), self.view.slot);
        let texels = aside.len() / channels;
        for (first, (spot, _)) in aside[..texels].iter().enumerate() {
            let elements = || aside[first..].iter().step_by(texels).map(|&(_, x)| x);
            let store =
                |slot, numbers: Vec<Real<'b>>| self.texel(slot, false, spot).store(&numbers);
            match self.view.format {
                Format::Real => store(slot, elements().map(|x| x.re).collect()),
                Format::Interleaved => store(slot, elements().flat_map(|x| [x.re, x.im]).collect()),
                Format::Planar => {
                    store(slot, elements().map(|x| x.re).collect());
                    store(slot.imaginary(), elements().map(|x| x.im).collect());
                }
            }
        }
    }

    fn texel(&self, slot: Slot, pairs: bool, spot: &Spot<'b>) -> Texel<'b> {
        let (space, scalar) =
            (Space::Texture(slot, self.texels.texture), Scalar::Float(self.view.precision));
        let memory = self.context.bound(space, scalar, pairs, self.view.slot == Slot::Output);
        let at = [0, 1, 2].map(|number| self.position(self.texels.coordinates[number], spot));
        Texel { memory, at, guard: spot.guard }
    }

    fn position(&self, Coordinate { axis, start }: Coordinate, spot: &Spot<'b>) -> Index<'b> {
        axis.map_or(self.context.builder.index(0), |axis| spot.coordinate(axis)) + start
    }
}
