//! Ranges of one buffer, and a `Device` on an application's device.

use prismfft::{Complex32, Device, Error, Precision, Transform, f16};
use wgpu::BufferUsages;

use super::{Application, wgpu};
use crate::{assert_close, expected, signal};

const COPIED: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

#[test]
fn input_output_and_scratch_may_be_neighbours_in_one_buffer() {
    let app = Application::new();
    for transform in
        [Transform::fft([3, 1001]).axes([1]), Transform::fft([9001]), Transform::fft([150, 130])]
    {
        let plan = app.fft.plan(&transform).unwrap();
        let (bytes, len) = (plan.input_bytes(), plan.input_bytes() as usize / 8);
        for (from, to) in [(0, 1), (1, 0)] {
            let contents = signal(2 * len + plan.scratch_bytes() as usize / 8 + 1);
            let pool = app.buffer(&contents);
            let range = |number: u64| pool.slice(number * bytes..(number + 1) * bytes);
            let binder =
                plan.binder().input(range(from)).output(range(to)).scratch(pool.slice(2 * bytes..));
            app.frame(&[&binder.bind().unwrap()]);
            let after = app.read::<Complex32>(&pool);
            let [from, to] =
                [from, to].map(|number| number as usize * len..(number as usize + 1) * len);
            assert_eq!(after[from.clone()], contents[from.clone()]);
            assert_close(&after[to], &expected(&transform, &contents[from]));
        }
    }
}

#[test]
fn halves_that_share_a_buffer_are_read_as_they_are_written() {
    let (app, transform) =
        (Application::new(), Transform::dct(prismfft::TrigType::II, [6]).precision(Precision::F16));
    let pool = app.buffer(&[f16::ONE; 12]);
    app.frame(&[&app
        .fft
        .plan(&transform)
        .unwrap()
        .bind(pool.slice(..12), pool.slice(12..))
        .unwrap()]);
    let after = app.read::<f16>(&pool).into_iter().map(|half| half.to_f32().round());
    assert_eq!(
        Vec::from_iter(after),
        [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 12.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    );
}

#[test]
fn code_for_a_device_runs_on_the_applications_buffers() {
    let (app, transform, contents) = (Application::new(), Transform::fft([100]), signal(302));
    let pool = app.buffer_for(COPIED, &contents);
    let range =
        |first: u64| app.fft.buffer::<Complex32>(pool.slice(8 * first..8 * (first + 100))).unwrap();
    let (mut input, mut output, mut copy) = (range(1), range(101), range(201));
    input.upload(&contents[200..300]).unwrap();
    app.fft.device().plan(&transform).unwrap().run_on(&input, &mut output).unwrap();
    copy.copy_from(&output).unwrap();

    let (after, spectrum) =
        (app.read::<Complex32>(&pool), expected(&transform, &contents[200..300]));
    assert_eq!([after[0], after[301]], [contents[0], contents[301]]);
    assert_eq!((&after[1..101], &after[101..201]), (&contents[200..300], &after[201..301]));
    assert_close(&copy.download().unwrap(), &spectrum);

    let (own, plan) =
        (app.fft.device().upload(&spectrum).unwrap(), app.fft.plan(&transform.inverse()).unwrap());
    app.frame(&[&plan.bind(app.fft.slice(&own).unwrap(), app.fft.slice(&copy).unwrap()).unwrap()]);
    assert_close(&copy.download().unwrap(), &contents[200..300]);
}

#[test]
fn each_bad_range_has_its_own_error() {
    let (app, operand) = (Application::new(), "range");
    let [pool, foreign] = [app.buffer(&signal(8)), Application::new().buffer(&signal(8))];
    let refusal = |range| app.fft.buffer::<Complex32>(range).unwrap_err();
    assert_eq!(refusal(pool.slice(2..18)), Error::Misaligned { operand, start: 2, alignment: 4 });
    assert_eq!(
        refusal(pool.slice(..12)),
        Error::BufferTooShort { operand, needed: 16, available: 12, unit: "bytes" }
    );
    assert_eq!(refusal(foreign.slice(..)), Error::ForeignBuffer { operand });

    let [mut first, second] =
        [0, 8].map(|start| app.fft.buffer::<Complex32>(pool.slice(start..start + 32)).unwrap());
    assert_eq!(
        first.upload(&signal(4)),
        Err(Error::MissingUsage { operand: "destination", usage: "COPY_DST" })
    );
    let plan = app.fft.device().plan(&Transform::fft([4])).unwrap();
    assert_eq!(
        plan.run_on(&second, &mut first),
        Err(Error::Aliased { first: "input", second: "output" })
    );
    let elsewhere = Device::open("wgpu").unwrap().upload(&signal(4)).unwrap();
    assert_eq!(app.fft.slice(&elsewhere).unwrap_err(), Error::ForeignBuffer { operand: "buffer" });
}
