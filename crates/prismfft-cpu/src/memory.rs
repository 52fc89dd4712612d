//! The buffers that formulas read and write, for one thread or for several.

use std::sync::{Mutex, PoisonError};

use prismfft_plan::{Operands, Role, Slot};

use crate::locate::Progression;

/// What threads lock at a time. Larger stripes would make them wait, and smaller ones lock more often.
const STRIPE_BYTES: usize = 1 << 16;

/// Lends the bytes in which some elements lie, in one or more parts. `size` is that of an
/// element. `visit` gets a part's bytes, the positions in it, and the number of elements in earlier parts.
pub(crate) trait Memory {
    fn read(
        &self,
        slot: Slot,
        elements: Progression,
        size: usize,
        visit: impl FnMut(&[u8], Progression, usize),
    );
    fn write(
        &mut self,
        slot: Slot,
        elements: Progression,
        size: usize,
        visit: impl FnMut(&mut [u8], Progression, usize),
    );
}

/// All buffers of a run.
pub(crate) struct Buffers<'a, 'i, 'o> {
    pub inputs: &'a Operands<&'i [u8]>,
    pub outputs: &'a mut Operands<&'o mut [u8]>,
    pub constants: &'a [Vec<u8>],
    /// The temporaries, one after another.
    pub scratch: &'a mut [u8],
}

impl Buffers<'_, '_, '_> {
    fn plane(&self, slot: Slot) -> &[u8] {
        match slot.role {
            Role::Input => self.inputs[slot],
            Role::Output => self.outputs[slot].as_deref(),
            Role::Constant => Some(&self.constants[slot.number][..]),
            Role::Scratch => Some(&*self.scratch),
        }
        .expect("the operands have been checked")
    }

    /// The same buffers, for threads that write to no element that another reads or writes.
    pub fn shared(&mut self) -> Shared<'_> {
        let constants = self
            .constants
            .iter()
            .enumerate()
            .map(|(n, bytes)| (Role::Constant.slot(n), &bytes[..]));
        let outputs = self.outputs.iter_mut().map(|(slot, bytes)| (slot, &mut **bytes));
        let written = outputs.chain([(Slot::SCRATCH, &mut *self.scratch)]);
        Shared {
            read: self.inputs.iter().map(|(slot, &bytes)| (slot, bytes)).chain(constants).collect(),
            stripes: written
                .map(|(slot, bytes)| {
                    (slot, bytes.chunks_mut(STRIPE_BYTES).map(Mutex::new).collect())
                })
                .collect(),
        }
    }
}

impl Memory for Buffers<'_, '_, '_> {
    fn read(
        &self,
        slot: Slot,
        elements: Progression,
        _: usize,
        mut visit: impl FnMut(&[u8], Progression, usize),
    ) {
        visit(self.plane(slot), elements, 0);
    }

    fn write(
        &mut self,
        slot: Slot,
        elements: Progression,
        _: usize,
        mut visit: impl FnMut(&mut [u8], Progression, usize),
    ) {
        let bytes = match slot.role {
            Role::Output => self.outputs[slot].as_deref_mut(),
            _ => Some(&mut *self.scratch),
        };
        visit(bytes.expect("the operands have been checked"), elements, 0);
    }
}

/// Buffers that several threads use at once. A formula may store anywhere, so what is written is
/// divided into stripes with a lock each.
pub(crate) struct Shared<'a> {
    read: Operands<&'a [u8]>,
    stripes: Operands<Vec<Mutex<&'a mut [u8]>>>,
}

impl Shared<'_> {
    fn in_stripes(
        &self,
        slot: Slot,
        elements: Progression,
        size: usize,
        mut visit: impl FnMut(&mut [u8], Progression, usize),
    ) {
        let stripes = self.stripes[slot].as_ref().expect("the operands have been checked");
        let mut done = 0;
        while done < elements.len {
            let rest = Progression {
                start: elements.start + done as i64 * elements.step,
                len: elements.len - done,
                ..elements
            };
            let (stripe, part) = rest.div_rem((STRIPE_BYTES / size) as i64);
            visit(
                &mut stripes[stripe as usize].lock().unwrap_or_else(PoisonError::into_inner),
                part,
                done,
            );
            done += part.len;
        }
    }
}

impl Memory for &Shared<'_> {
    fn read(
        &self,
        slot: Slot,
        elements: Progression,
        size: usize,
        mut visit: impl FnMut(&[u8], Progression, usize),
    ) {
        match self.read[slot] {
            Some(bytes) => visit(bytes, elements, 0),
            None => {
                self.in_stripes(slot, elements, size, |bytes, part, done| visit(bytes, part, done))
            }
        }
    }

    fn write(
        &mut self,
        slot: Slot,
        elements: Progression,
        size: usize,
        visit: impl FnMut(&mut [u8], Progression, usize),
    ) {
        self.in_stripes(slot, elements, size, visit);
    }
}
