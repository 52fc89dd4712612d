//! The interpreter as a backend: slow, but it reports what a GPU would silently get wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use prismfft_kernel::interpret;
use prismfft_kernel::ir::{Kernel, Parameters, Space};
use prismfft_plan::{Error, Result};

use crate::{Backend, Binding, Direction, Fence, Region, check_host_memory, zeroed};

/// For each byte of a buffer the interpreter keeps the byte, a flag that it was written, and four
/// bytes of the record of accesses by which it finds races.
const HOST_BYTES_PER_BYTE: u64 = 6;

/// Runs kernels on the calling thread. Fresh and recycled buffers count as unwritten.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpreter;

/// A buffer of the interpreter.
#[derive(Clone)]
pub struct InterpreterBuffer(Arc<interpret::Buffer>);

impl PartialEq for InterpreterBuffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A kernel with its arguments. It owns its tables, so those are not bound.
pub struct Launch {
    module: Arc<interpret::Interpreter>,
    slots: Vec<(Space, InterpreterBuffer, std::ops::Range<usize>)>,
    parameters: Parameters,
    grid: [u32; 2],
}

impl Backend for Interpreter {
    type Buffer = InterpreterBuffer;
    type Staging = Vec<u8>;
    type Module = Arc<interpret::Interpreter>;
    type Launch = Launch;

    fn description(&self) -> String {
        "interpreter".into()
    }

    fn compile(&self, kernel: &Kernel) -> Result<Self::Module> {
        match kernel.callbacks.first() {
            Some(callback) => Err(callback.source.unsupported()),
            None => Ok(Arc::new(interpret::Interpreter::new(kernel))),
        }
    }

    fn allocate(&self, bytes: u64, _: &str) -> Result<InterpreterBuffer> {
        // A profile may allow more than the host has.
        check_host_memory(bytes.saturating_mul(HOST_BYTES_PER_BYTE))?;
        Ok(InterpreterBuffer(Arc::new(interpret::Buffer::unwritten(bytes as usize))))
    }

    fn allocate_constant(&self, contents: &[u8], label: &str) -> Result<InterpreterBuffer> {
        let memory = self.allocate(contents.len() as u64, label)?;
        memory.0.write(0, contents);
        Ok(memory)
    }

    fn recycle(&self, buffer: &InterpreterBuffer) {
        buffer.0.forget();
    }

    fn allocate_staging(&self, _: u64, _: Direction) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn upload(
        &self,
        from: &[u8],
        _: &mut Vec<u8>,
        to: &InterpreterBuffer,
        offset: u64,
    ) -> Result<Fence> {
        to.0.write(offset as usize, from);
        Ok(Fence::passed())
    }

    fn download(
        &self,
        from: Region<'_, InterpreterBuffer>,
        staging: &mut Vec<u8>,
    ) -> Result<Fence> {
        staging.resize(from.bytes as usize, 0);
        from.buffer.0.read(from.offset as usize, staging);
        Ok(Fence::passed())
    }

    fn collect(&self, staging: &mut Vec<u8>, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(staging);
        Ok(())
    }

    fn copy(
        &self,
        from: Region<'_, InterpreterBuffer>,
        to: &InterpreterBuffer,
        offset: u64,
    ) -> Result<()> {
        let mut contents = zeroed(from.bytes as usize)?;
        from.buffer.0.read(from.offset as usize, &mut contents);
        to.0.write(offset as usize, &contents);
        Ok(())
    }

    fn prepare(
        &self,
        module: &Self::Module,
        bindings: &[Binding<'_, InterpreterBuffer>],
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Launch> {
        let bound = bindings.iter().filter(|each| !matches!(each.memory.space, Space::Tables(_)));
        let slots = bound.map(|Binding { memory, region }| {
            let bytes = region.offset as usize..(region.offset + region.bytes) as usize;
            (memory.space.clone(), region.buffer.clone(), bytes)
        });
        Ok(Launch {
            module: module.clone(),
            slots: slots.collect(),
            parameters: parameters.clone(),
            grid,
        })
    }

    fn dispatch(&self, launches: &[Launch]) -> Result<()> {
        for Launch { module, slots, parameters, grid } in launches {
            let bindings = slots.iter().map(|(space, memory, bytes)| interpret::Binding {
                space: space.clone(),
                buffer: &memory.0,
                bytes: bytes.clone(),
            });
            let outcome = module.run(*grid, parameters, &bindings.collect::<Vec<_>>());
            outcome.map_err(|fault| Error::Backend { message: fault.to_string() })?;
        }
        Ok(())
    }

    fn fence(&self) -> Result<Fence> {
        Ok(Fence::passed())
    }

    fn time(&self, launches: &[Launch], repetitions: u32) -> Result<Duration> {
        let start = Instant::now();
        (0..repetitions).try_for_each(|_| self.dispatch(launches))?;
        Ok(start.elapsed())
    }
}
