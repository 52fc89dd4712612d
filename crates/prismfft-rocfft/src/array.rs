//! The layout of a plan's input or output, with rocFFT's defaults.

use std::ffi::c_uint;

use prismfft::Layout;

use crate::enums::{self, Contents, MAX_DIMENSIONS};
use crate::field::Field;
use crate::pointers::list;
use crate::status::{Result, Status};

/// What the caller has set for the input or the output. Strides and offsets count elements.
#[derive(Clone, Default)]
pub struct Array {
    contents: Option<Contents>,
    pub planar: bool,
    /// One for each plane.
    offsets: [usize; 2],
    /// Fastest first, or empty for the default.
    strides: Vec<usize>,
    /// Between items of the batch, or 0 for the default.
    distance: usize,
    /// If there is one, its bricks have the strides.
    pub field: Option<Field>,
}

impl Array {
    pub fn layout(&self, contents: Contents, in_place: bool, lengths: &[usize]) -> Result<Layout> {
        if let Some(given) = self.contents.filter(|&given| given != contents) {
            let cause = format!("an array is {given:?} where the transform needs {contents:?}");
            return Err(Status::InvalidArrayType.because(cause));
        }
        if !self.strides.is_empty() && self.strides.len() < lengths.len() {
            let cause = format!("{} strides for {} lengths", self.strides.len(), lengths.len());
            return Err(Status::InvalidStrides.because(cause));
        }
        let bins = lengths[0] / 2 + 1;
        let row = match contents {
            Contents::Hermitian => bins,
            Contents::Real if in_place => bins.saturating_mul(2),
            _ => lengths[0],
        };
        // Each default, the distance's too, is the stride before it times that axis's length.
        let (mut strides, mut next) = (Vec::new(), 1usize);
        for (axis, &len) in [row].iter().chain(&lengths[1..]).enumerate() {
            strides.push(self.strides.get(axis).copied().unwrap_or(next));
            next = strides[axis].saturating_mul(len);
        }
        strides.push(if self.distance == 0 { next } else { self.distance });
        Ok(Layout::strided(strides.into_iter().rev()).offset(self.offset()).planar(self.planar))
    }

    /// The smaller of the planes' offsets, since a [`Layout`] has one for both.
    pub fn offset(&self) -> usize {
        self.offsets[0].min(self.offsets[1])
    }

    /// How many numbers further each plane's pointer must be moved.
    pub fn shifts(&self) -> [usize; 2] {
        self.offsets.map(|offset| offset - self.offset())
    }

    /// Where each plane starts, in real numbers.
    pub fn starts(&self, contents: Contents) -> [u128; 2] {
        let parts = if self.planar || contents == Contents::Real { 1 } else { 2 };
        self.offsets.map(|offset| offset as u128 * parts)
    }

    /// As in rocFFT, a null list or a distance of 0 leaves what an earlier call has set.
    pub unsafe fn updated(
        &self,
        array_type: c_uint,
        offsets: *const usize,
        (strides, dimensions): (*const usize, usize),
        distance: usize,
    ) -> Result<Self> {
        let (contents, planar) = enums::array_type(array_type)?;
        // SAFETY: the caller's promise.
        let (offsets, strides) = unsafe {
            (list(offsets, 1 + usize::from(planar)), list(strides, dimensions.min(MAX_DIMENSIONS)))
        };
        let offsets = offsets.unwrap_or(&self.offsets);
        Ok(Self {
            contents,
            planar,
            offsets: [offsets[0], offsets[usize::from(planar)]],
            strides: strides.unwrap_or(&self.strides).to_vec(),
            distance: if distance == 0 { self.distance } else { distance },
            field: self.field.clone(),
        })
    }

    pub fn set_field(&mut self, field: &Field) -> Result<()> {
        if self.field.is_some() {
            return Err(Status::InvalidArgValue.because("a plan has one field on each side"));
        }
        self.field = Some(field.clone());
        Ok(())
    }
}
