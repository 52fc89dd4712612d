//! The inputs and outputs of a graph.

use crate::array::{check_shape, packed_strides};
use crate::schedule::Lengths;
use crate::{Array, Error, Layout, Number, Result, Texture};

/// An input or an output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// What errors call it: the input, the output or the filter.
    pub noun: &'static str,
    /// The name that a pipeline's author gave it.
    pub name: Option<String>,
    /// Its shape, type and layout.
    pub array: Array,
    /// Its variable lengths. With any, it is packed as it is shaped in each run.
    pub lengths: Lengths,
    /// What holds it.
    pub storage: Storage,
}

/// What holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// A buffer for each plane.
    Buffer,
    /// A texture for each plane.
    Texture(Texture),
    /// Nothing: a callback takes its place.
    Callback,
}

impl Operand {
    /// Checks a layout. Packed ones leave room for `padded_shape`.
    pub(crate) fn new(
        noun: &'static str,
        layout: &Layout,
        [shape, padded_shape]: [&[usize]; 2],
        complex: bool,
        number: Number,
    ) -> Result<Self> {
        check_shape(shape)?;
        let mut array = Array::resolve(layout, shape, padded_shape, complex, number)?;
        let texture = Texture::of(noun, layout, &array)?;
        if let Some(texture) = texture {
            array.number = texture.format.precision().into();
        }
        if noun == "output" {
            array.check_disjoint()?;
        }
        Ok(Self {
            noun,
            name: None,
            array,
            lengths: Lengths::new(),
            storage: texture.map_or(Storage::Buffer, Storage::Texture),
        })
    }

    /// The same, with the name that a pipeline's author gave it.
    pub(super) fn named(
        noun: &'static str,
        name: &str,
        is_taken: bool,
        layout: &Layout,
        shape: &[usize],
        complex: bool,
        number: Number,
    ) -> Result<Self> {
        let name = name.to_owned();
        if is_taken {
            let reason = format!("another {noun} has that name");
            return Err(Error::InvalidNode { node: format!("the {noun} {name:?}"), reason });
        }
        match Self::new(noun, layout, [shape; 2], complex, number) {
            Ok(operand) => Ok(Self { name: Some(name), ..operand }),
            Err(cause) => Err(Error::InOperand { name, cause: Box::new(cause) }),
        }
    }

    /// Whether a pipeline's author gave it this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    /// The operand in a run that is given these lengths.
    #[must_use]
    pub fn with_lengths(mut self, lengths: &[usize]) -> Self {
        if !self.lengths.is_empty() {
            let shape = &mut self.array.shape;
            self.lengths
                .iter()
                .for_each(|(&axis, len)| shape[axis] = len.length_for(lengths) as usize);
            self.array.strides = packed_strides(shape, (0..shape.len()).rev());
            if let Storage::Texture(texture) = &mut self.storage {
                let row = usize::from(texture.layered);
                texture.size = [row + 1, row].map(|axis| shape[axis] as u32);
            }
        }
        self
    }
}
