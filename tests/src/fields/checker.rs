//! Runs a decomposition on guarded bricks, and holds the global result against another.

use std::iter::zip;
use std::ops::Range;

use prismfft::distributed::{Brick, Decomposition, DistributedPlan, Field, Transport};
use prismfft::internals::{self, Byte};
use prismfft::{Buffer, Device, Layout, Result, Transform};
use prismfft_check::check_with;
use prismfft_cpu::{error_bound, gather, relative_error};
use prismfft_plan::{Array, Problem};

/// Repeated, this byte is a NaN, which spoils any result that depends on a gap.
const GUARD: u8 = 0xFF;

/// Checks a decomposition against the f64 reference. Every rank calls this, with its own devices.
pub fn check<T: Transport>(case: &Decomposition, connect: impl Fn() -> T, devices: &[Device]) {
    check_and(case, connect, devices, |_, _| {});
}

/// Like [`check`], and also compares with what the first device computes by itself.
pub fn check_against_one_device<T: Transport>(
    case: &Decomposition,
    connect: impl Fn() -> T,
    devices: &[Device],
) {
    let transform = case.transform().clone().in_place(false);
    let (plan, problem) = (devices[0].plan(&transform).unwrap(), Problem::new(&transform).unwrap());
    check_and(case, connect, devices, |input, output| {
        let mut alone = vec![0; output.len()];
        internals::run_bytes(&plan, &[input], &mut [&mut alone]).unwrap();
        let [together, alone] = [output, &alone].map(|bytes| gather(&problem.output, &[bytes]));
        let error = relative_error(&together, &alone);
        assert!(error <= error_bound(&problem), "{error:e} from one device's result, for {case:?}");
    });
}

fn check_and<T: Transport>(
    case: &Decomposition,
    connect: impl Fn() -> T,
    devices: &[Device],
    also: impl Fn(&[u8], &[u8]),
) {
    let plan = case.plan_across(connect(), devices);
    let plan = plan.unwrap_or_else(|error| panic!("{error}\n{case:?}"));
    let global = case.transform().clone().in_place(false);
    let problem = Problem::new(&global).unwrap();
    let mut rank = Rank { case, problem, plan, devices, transport: connect() };
    let outcome = check_with(&global, 1, |input, output| {
        rank.run(input[0], output[0]).map(|()| also(input[0], output[0]))
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}\n{case:?}\n{}", rank.plan));
}

struct Rank<'a, T> {
    case: &'a Decomposition,
    problem: Problem,
    plan: DistributedPlan<T>,
    devices: &'a [Device],
    transport: T,
}

impl<T: Transport> Rank<'_, T> {
    /// From the whole input to the whole output, which every rank has.
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Result<()> {
        let (from, to, rank) = (&self.problem.input, &self.problem.output, self.transport.rank());
        let sources: Vec<_> = bricks_of(self.case.input(), rank).collect();
        let targets: Vec<_> = bricks_of(self.case.output(), rank).collect();
        let guarded = |brick: &Brick, array| {
            vec![GUARD; own(brick, array).map(|at| at.end).max().unwrap_or(0)]
        };
        let fill = |brick: &&Brick| {
            let mut bytes = guarded(brick, from);
            for (here, there) in zip(own(brick, from), global(brick, from)) {
                bytes[here].copy_from_slice(&input[there]);
            }
            bytes
        };
        let mut filled: Vec<_> = sources.iter().map(fill).collect();
        let blank: Vec<_> = targets.iter().map(|brick| guarded(brick, to)).collect();

        let in_place = self.case.transform().get_in_place();
        let mut results = if in_place {
            zip(&mut filled, &blank).for_each(|(a, b)| a.resize(a.len().max(b.len()), GUARD));
            let mut data = self.upload(&sources, &filled)?;
            self.plan.run_in_place(&mut data)?;
            download(&data)?
        } else {
            let inputs = self.upload(&sources, &filled)?;
            let mut outputs = self.upload(&targets, &blank)?;
            self.plan.run(&inputs, &mut outputs)?;
            assert!(download(&inputs)? == filled, "the input was changed by {}", self.plan);
            download(&outputs)?
        };

        let mut elements = Vec::new();
        for (number, (brick, bytes)) in zip(&targets, &mut results).enumerate() {
            own(brick, to).for_each(|at| elements.extend_from_slice(&bytes[at]));
            own(brick, to).for_each(|at| bytes[at].fill(GUARD));
            if in_place {
                own(sources[number], from).for_each(|at| bytes[at].fill(GUARD));
            }
            assert!(bytes.iter().all(|&byte| byte == GUARD), "a gap was written by {}", self.plan);
        }
        for (rank, elements) in self.transport.all_gather(&elements)?.iter().enumerate() {
            let places = bricks_of(self.case.output(), rank).flat_map(|brick| global(brick, to));
            for (at, element) in zip(places, elements.chunks(to.element_bytes())) {
                output[at].copy_from_slice(element);
            }
        }
        Ok(())
    }

    fn upload(&self, bricks: &[&Brick], contents: &[Vec<u8>]) -> Result<Vec<Buffer<Byte>>> {
        let upload = |(brick, bytes): (&&Brick, &Vec<u8>)| {
            self.devices[brick.place().device()].upload(bytemuck::cast_slice(bytes))
        };
        zip(bricks, contents).map(upload).collect()
    }
}

fn download(buffers: &[Buffer<Byte>]) -> Result<Vec<Vec<u8>>> {
    buffers.iter().map(|buffer| buffer.download().map(bytemuck::cast_vec)).collect()
}

fn bricks_of(field: &Field, rank: usize) -> impl Iterator<Item = &Brick> {
    field.bricks().iter().filter(move |brick| brick.place().rank() == rank)
}

type Elements = std::vec::IntoIter<Range<usize>>;

/// The bytes of each of a brick's elements in its own buffer.
fn own(brick: &Brick, array: &Array) -> Elements {
    elements(brick, brick.layout().clone(), array)
}

/// The bytes of each of a brick's elements in the global array.
fn global(brick: &Brick, array: &Array) -> Elements {
    let corner = zip(brick.ranges(), &array.strides).map(|(range, stride)| range.start * stride);
    elements(brick, Layout::strided(array.strides.clone()).offset(corner.sum()), array)
}

fn elements(brick: &Brick, layout: Layout, array: &Array) -> Elements {
    let copy = Transform::fft(brick.ranges().iter().map(Range::len)).axes([]).input_layout(layout);
    let (brick, size) = (Problem::new(&copy).unwrap().input, array.element_bytes());
    brick.positions().map(|at| at * size..(at + 1) * size).collect::<Vec<_>>().into_iter()
}
