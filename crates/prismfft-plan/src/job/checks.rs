//! What a job needs of its operands, and the checks that a run is given that.

use super::Job;
use crate::pipeline::Storage;
use crate::{Element, ElementType, Error, Format, Operands, Result, Role, Slot, Texture};

/// The size and type of an operand.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// Its size.
    pub bytes: u64,
    /// What it holds, or `None` for untyped memory.
    pub element: Option<ElementType>,
}

impl Capacity {
    /// That of `len` elements.
    pub fn of<T: Element>(len: usize) -> Self {
        Self { bytes: len as u64 * size_of::<T>() as u64, element: T::TYPE }
    }
}

impl Job {
    /// Both planes of each input and output, whether they exist or not.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.graph().operands().flat_map(|(slot, _)| [slot, slot.imaginary()])
    }

    /// The slots that take a slice or buffer.
    pub fn buffer_slots(&self) -> impl Iterator<Item = Slot> {
        self.slots().filter(|&slot| self.reason_to_omit(slot).is_none())
    }

    /// Makes a check that is given what errors call a slot, and adds its name to any error.
    pub fn about<T>(&self, slot: Slot, check: impl FnOnce(&'static str) -> Result<T>) -> Result<T> {
        check(self.graph().noun(slot)).map_err(|cause| self.graph().blame(slot, cause))
    }

    /// Fails unless exactly the inputs and outputs of this job are given, and each is long enough
    /// and of the right type. An input on which nothing depends may be left out.
    pub fn check(&self, operands: &Operands<Capacity>) -> Result<()> {
        self.slots().try_for_each(|slot| {
            self.about(slot, |operand| match (operands[slot], self.reason_to_omit(slot)) {
                (Some(given), None) => self.check_capacity(slot, operand, given),
                (Some(_), Some(reason)) => Err(Error::UnexpectedOperand { operand, reason }),
                (None, None) if !self.is_unused(slot) => Err(Error::MissingOperand { operand }),
                (None, _) => Ok(()),
            })
        })
    }

    /// Fails if an operand that is written clashes with another.
    pub fn check_unaliased<T>(
        &self,
        operands: &Operands<T>,
        clash: impl Fn(&T, &T) -> bool,
    ) -> Result<()> {
        for (slot, written) in operands.iter().filter(|(slot, _)| slot.role.is_written()) {
            let mut earlier = operands.iter().take_while(|&(other, _)| other != slot);
            if let Some((other, _)) = earlier.find(|(_, other)| clash(other, written)) {
                return self.about(other, |first| {
                    self.about(slot, |second| Err(Error::Aliased { first, second }))
                });
            }
        }
        Ok(())
    }

    fn check_capacity(&self, slot: Slot, operand: &'static str, given: Capacity) -> Result<()> {
        let expected = self.element_type(slot);
        let as_input = self.graph().in_place.then(|| self.element_type(Slot::INPUT));
        if let Some(found) = given.element.filter(|&t| t != expected && Some(t) != as_input) {
            let (expected, found) = (expected.name(), found.name());
            return Err(Error::ElementType { operand, expected, found });
        }
        let (size, unit) =
            given.element.map_or((1, "bytes"), |found| (found.bytes() as u64, "elements"));
        let (needed, available) = (self.bytes(slot).div_ceil(size), given.bytes / size);
        match needed > available {
            true => Err(Error::BufferTooShort { operand, needed, available, unit }),
            false => Ok(()),
        }
    }

    /// Why a slot takes no slice or buffer, if it takes none.
    fn reason_to_omit(&self, slot: Slot) -> Option<&'static str> {
        let operand = self.graph().operand(slot)?;
        match operand.storage {
            _ if self.graph().in_place && slot.role == Role::Input => {
                Some("it runs in place, on the output alone")
            }
            Storage::Callback => Some("a callback takes its place"),
            _ if slot.imaginary && operand.array.format != Format::Planar => {
                Some("the layout is not planar")
            }
            Storage::Texture(_) => Some("a texture takes its place"),
            Storage::Buffer => None,
        }
    }

    /// The texture that takes the place of a slot's buffer, and how many of its layers a run uses.
    pub fn texture(&self, slot: Slot) -> Option<(Texture, u32)> {
        let operand = self
            .operand(slot)
            .filter(|each| !slot.imaginary || each.array.format == Format::Planar)?;
        let Storage::Texture(texture) = operand.storage else { return None };
        Some((texture, if texture.layered { operand.array.shape[0] as u32 } else { 1 }))
    }

    fn element_type(&self, slot: Slot) -> ElementType {
        self.graph().operand(slot).expect("it is an input or an output").array.element_type()
    }

    /// The size that an operand needs. In place, it holds first one array and then the other.
    pub fn bytes(&self, slot: Slot) -> u64 {
        let bytes = |slot| {
            let operand = self.graph().operand(slot).filter(|own| own.storage == Storage::Buffer);
            operand.map_or(0, |own| self.buffer_len(slot) as u64 * own.array.element_bytes() as u64)
        };
        if self.graph().in_place {
            bytes(Slot::INPUT).max(bytes(Slot::OUTPUT))
        } else {
            bytes(slot)
        }
    }

    /// The same in elements.
    pub fn len(&self, slot: Slot) -> usize {
        (self.bytes(slot) / self.element_type(slot).bytes() as u64) as usize
    }
}
