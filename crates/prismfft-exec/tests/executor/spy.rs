//! The interpreter, with a record of what the executor asks of it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use prismfft_exec::{Backend, Binding, Direction, Fence, Interpreter, Region};
use prismfft_kernel::ir::{Kernel, Parameters};
use prismfft_plan::{Error, Result};

type Inner = <Interpreter as Backend>::Buffer;
type Launch = <Interpreter as Backend>::Launch;
type Module = <Interpreter as Backend>::Module;

#[derive(Default)]
pub struct Spy {
    /// Larger buffers are out of memory.
    pub max_allocation: Option<u64>,
    /// Neither computes nor touches the host's arrays.
    pub dry: bool,
    /// How a launch behaves, by its number of workgroups.
    pub script: Option<Box<dyn Fn(u32) -> Behaviour + Send + Sync>>,
    pub log: Mutex<Log>,
}

pub struct Behaviour {
    pub time: Duration,
    /// What its result is multiplied by.
    pub factor: f64,
}

#[derive(Default)]
pub struct Log {
    pub modules: Vec<Weak<Module>>,
    pub constants: Vec<Weak<Inner>>,
    pub buffer_sizes: Vec<u64>,
    pub stagings: usize,
    /// The items of each launch that was enqueued.
    pub launched: Vec<u32>,
    /// The scale of each launch that was prepared.
    pub scales: Vec<f64>,
    /// The host's addresses.
    pub uploaded: Vec<Range<usize>>,
    pub downloaded: Vec<Range<usize>>,
}

impl Spy {
    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    fn behaviour(&self, workgroups: u32) -> Behaviour {
        let usual = Behaviour { time: Duration::from_secs(1), factor: 1.0 };
        self.script.as_ref().map_or(usual, |script| script(workgroups))
    }
}

pub fn alive<T>(objects: &[Weak<T>]) -> usize {
    objects.iter().filter(|object| object.strong_count() > 0).count()
}

pub fn addresses(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

impl Backend for Spy {
    type Buffer = Arc<Inner>;
    type Staging = Vec<u8>;
    type Module = Arc<Module>;
    /// With its items and its workgroups.
    type Launch = (Launch, u32, u32);

    fn description(&self) -> String {
        "spy".into()
    }

    fn compile(&self, kernel: &Kernel) -> Result<Self::Module> {
        let module = Arc::new(Interpreter.compile(kernel)?);
        self.log().modules.push(Arc::downgrade(&module));
        Ok(module)
    }

    fn allocate(&self, bytes: u64, label: &str) -> Result<Self::Buffer> {
        if self.max_allocation.is_some_and(|most| bytes > most) {
            return Err(Error::OutOfMemory { message: format!("{bytes} bytes") });
        }
        self.log().buffer_sizes.push(bytes);
        Interpreter.allocate(bytes, label).map(Arc::new)
    }

    fn allocate_constant(&self, contents: &[u8], label: &str) -> Result<Self::Buffer> {
        let buffer = Arc::new(Interpreter.allocate_constant(contents, label)?);
        self.log().constants.push(Arc::downgrade(&buffer));
        Ok(buffer)
    }

    fn recycle(&self, buffer: &Self::Buffer) {
        Interpreter.recycle(buffer);
    }

    fn allocate_staging(&self, bytes: u64, direction: Direction) -> Result<Vec<u8>> {
        self.log().stagings += 1;
        Interpreter.allocate_staging(bytes, direction)
    }

    fn upload(&self, from: &[u8], via: &mut Vec<u8>, to: &Self::Buffer, at: u64) -> Result<Fence> {
        self.log().uploaded.push(addresses(from));
        if self.dry { Ok(Fence::passed()) } else { Interpreter.upload(from, via, to, at) }
    }

    fn download(&self, from: Region<'_, Self::Buffer>, via: &mut Vec<u8>) -> Result<Fence> {
        if self.dry { Ok(Fence::passed()) } else { Interpreter.download(inner(from), via) }
    }

    fn collect(&self, staging: &mut Vec<u8>, to: &mut [u8]) -> Result<()> {
        self.log().downloaded.push(addresses(to));
        if self.dry { Ok(()) } else { Interpreter.collect(staging, to) }
    }

    fn copy(&self, from: Region<'_, Self::Buffer>, to: &Self::Buffer, offset: u64) -> Result<()> {
        Interpreter.copy(
            Region { buffer: &**from.buffer, offset: from.offset, bytes: from.bytes },
            to,
            offset,
        )
    }

    fn prepare(
        &self,
        module: &Self::Module,
        bindings: &[Binding<'_, Self::Buffer>],
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Self::Launch> {
        let bindings =
            bindings.iter().map(|b| Binding { memory: b.memory, region: inner(b.region) });
        self.log().scales.extend(&parameters.values);
        let values =
            parameters.values.iter().map(|scale| scale * self.behaviour(grid[0]).factor).collect();
        let parameters = &Parameters { values, ..parameters.clone() };
        let launch =
            Interpreter.prepare(module, &bindings.collect::<Vec<_>>(), parameters, grid)?;
        Ok((launch, parameters.items, grid[0]))
    }

    fn dispatch(&self, launches: &[Self::Launch]) -> Result<()> {
        for (launch, items, _) in launches {
            self.log().launched.push(*items);
            if !self.dry {
                Interpreter.dispatch(std::slice::from_ref(launch))?;
            }
        }
        Ok(())
    }

    fn fence(&self) -> Result<Fence> {
        Interpreter.fence()
    }

    fn time(&self, launches: &[Self::Launch], repetitions: u32) -> Result<Duration> {
        Ok(self.behaviour(launches[0].2).time * repetitions)
    }
}

fn inner(Region { buffer, offset, bytes }: Region<'_, Arc<Inner>>) -> Region<'_, Inner> {
    Region { buffer, offset, bytes }
}
