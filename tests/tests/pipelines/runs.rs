//! The settings of a plan: its batch, its scratch, its parameters and its tuning.

use std::iter::zip;

use prismfft::tuning::{Effort, Tuner, Tuning};
use prismfft::{Complex32, Error, Pipeline, internals};
use prismfft_plan::fuse::Batch;
use prismfft_plan::{Choices, Profile, Target};
use prismfft_tests::pipelines::{Data, Drawn, Menu};
use rayon::prelude::*;

use crate::{SINGLE, hip, interpreter, open};

/// Rows that are filtered by what another transform makes, and normalised.
fn filtered_rows(rows: usize, len: usize) -> Pipeline {
    let job = Pipeline::new();
    let (x, taps) =
        (job.input::<Complex32>("x", [rows, len]), job.input::<Complex32>("taps", [len]));
    let y = (x.fft([1]) * taps.fft([0])).ifft([1]) * job.parameter("gain") + x.coordinate(0);
    job.output("y", y / y.abs().amax([1]).expand_dims(1));
    job.output("total", taps.sum([0]));
    job
}

#[test]
fn a_shorter_batch_computes_the_first_items_and_leaves_the_rest() {
    let shortened = |seed| {
        let pipeline = Drawn::new(seed, Menu { any_storage: false, ..SINGLE }).pipeline;
        let data = Data::random(&pipeline, seed);
        let plan = if seed % 4 == 0 { open("cpu") } else { interpreter() }
            .plan_pipeline(&pipeline)
            .unwrap();
        let Some(Batch { len, .. }) = Batch::of(&data.graph) else {
            assert_eq!(plan.with_batch(1).unwrap_err(), Error::NoBatchAxis);
            return false;
        };
        let (whole, part) = (data.run(&plan, false).unwrap(), plan.with_batch(len / 2).unwrap());
        let done = part.output_len("y0").unwrap();
        assert_eq!(done, whole[0].len() / len * (len / 2), "seed {seed}");
        let some = data.run(&part, seed % 3 == 0).unwrap().remove(0);
        assert!(
            some[..done] == whole[0][..done] && some[done..].iter().all(|x| x.is_nan()),
            "seed {seed}\n{plan}"
        );
        len > 1
    };
    assert!((0..600).into_par_iter().filter(|&seed| shortened(seed)).count() > 100);
}

#[cfg(feature = "full-tests")]
#[test]
fn a_batch_goes_in_pieces_within_any_scratch_and_any_buffer() {
    let job = filtered_rows(50, 512);
    let data = Data::random(&job, 1);
    for device in [interpreter(), open("wgpu")] {
        let plan = device.plan_pipeline(&job).unwrap();
        let frugal = plan.with_scratch_limit(plan.scratch_bytes() / 7).unwrap();
        assert!(frugal.scratch_bytes() <= plan.scratch_bytes() / 7);
        assert_eq!(data.run(&frugal, true), data.run(&plan, true));
        assert!(matches!(plan.with_scratch_limit(100), Err(Error::Limit { .. })));

        let mut limits = Target::from(Profile::WebGpu).limits;
        limits.buffer_bytes = 1 << 15;
        data.check(&internals::limited_to(&device, &limits).plan_pipeline(&job).unwrap(), false)
            .unwrap();
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn slices_buffers_and_pointers_give_one_result_and_parameters_change_between_runs() {
    let job = filtered_rows(3, 16);
    let ramp = |len| Vec::from_iter((0..len).map(|n| Complex32::new((n % 5) as f32, 1.0)));
    let (x, taps, device) = (ramp(48), ramp(16), hip());
    let plan = device.plan_pipeline(&job).unwrap().with_parameter("gain", 1.0).unwrap();
    let [x_on, taps_on] = [&x, &taps].map(|data| device.upload(data).unwrap());
    let results = [0.01, -3.0].map(|gain| {
        let (mut y, mut total) = (ramp(48), ramp(1));
        let call =
            plan.host_call().input("x", &x).input_on("taps", &taps_on).parameter("gain", gain);
        call.output("y", &mut y).output("total", &mut total).run().unwrap();

        let [y_on, total_on] = [48, 1].map(|len| device.buffer::<Complex32>(len).unwrap());
        let scratch = device.buffer::<u8>(plan.scratch_bytes()).unwrap();
        let mut call = plan
            .hip_call()
            .parameter("gain", gain)
            .scratch(scratch.hip_pointer().unwrap(), scratch.len());
        for (name, buffer) in zip(["x", "taps"], [&x_on, &taps_on]) {
            call = call.input(name, buffer.hip_pointer().unwrap());
        }
        for (name, buffer) in zip(["y", "total"], [&y_on, &total_on]) {
            call = call.output(name, buffer.hip_pointer().unwrap());
        }
        // SAFETY: the buffers are the device's, and as long as the plan needs.
        unsafe { call.run() }.unwrap();
        device.hip_synchronize().unwrap();
        assert_eq!((y_on.download().unwrap(), total_on.download().unwrap()), (y.clone(), total));
        y
    });
    assert_ne!(results[0], results[1]);
}

#[test]
fn a_tuning_result_applies_to_its_own_pipeline_alone() {
    let (device, job) = (interpreter(), filtered_rows(4, 256));
    let report = device
        .tune_pipeline(&job, Tuner::new(Effort::Quick).budget(std::time::Duration::MAX))
        .unwrap();
    assert!(report.tried() > 1 && report.rejected() == 0, "{report}");
    Data::random(&job, 1).check(&device.plan_pipeline(&job).unwrap(), true).unwrap();

    // Whichever won, a file can ask for the default's passes.
    let mut file: serde_json::Value = report.tuning().to_string().parse().unwrap();
    let schedule = prismfft_plan::schedule(
        &job.graph().unwrap(),
        internals::target(&device).unwrap(),
        &Choices::default(),
    )
    .unwrap();
    let lengths = |pass: &prismfft_plan::schedule::Pass| {
        let transformed =
            pass.dims.iter().filter(|dim| dim.transformed).map(|dim| dim.load.len.to_string());
        serde_json::json!({"lengths": Vec::from_iter(transformed).join("x")})
    };
    let entries = file["devices"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .next()
        .unwrap()
        .as_object_mut()
        .unwrap();
    entries.values_mut().next().unwrap()["passes"] = schedule.passes.iter().map(lengths).collect();
    device.import_tuning(&Tuning::from_bytes(file.to_string().as_bytes()).unwrap());
    let plan = device.plan_pipeline(&job).unwrap();
    assert!(plan.is_tuned(), "{plan}");
    Data::random(&job, 1).check(&plan, true).unwrap();
    assert!(!device.plan_pipeline(&filtered_rows(5, 256)).unwrap().is_tuned());
}

#[cfg(feature = "full-tests")]
#[test]
fn empty_arrays_are_no_special_case() {
    let job = Pipeline::new();
    let x = job.input::<f32>("x", [0, 4]);
    job.output("bins", x.rfft([1]));
    job.output("sums", x.sum([0]) + 1.0);
    for device in [open("cpu"), interpreter(), open("wgpu")] {
        let plan = device.plan_pipeline(&job).unwrap();
        for on_buffers in [false, true] {
            assert_eq!(
                Data::random(&job, 1).run(&plan, on_buffers).unwrap(),
                [vec![], vec![1.0.into(); 4]]
            );
        }
    }
}

#[test]
fn an_output_keeps_an_inputs_type_only_where_it_keeps_its_values() {
    let job = Pipeline::new();
    let (short, long) = (job.input::<i16>("short", [2]), job.input::<i32>("long", [2]));
    for (name, value) in [("view", short.flip(0)), ("part", short.re()), ("rounded", long.flip(0))]
    {
        job.output(name, value);
    }
    let types =
        job.graph().unwrap().outputs.into_iter().map(|output| output.array.element_type().name());
    assert_eq!(Vec::from_iter(types), ["i16", "f32", "f32"]);
}
