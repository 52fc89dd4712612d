//! Callbacks in HIP C++, on the stand-in, whose device memory is the host's.

use std::ptr::from_mut;

use prismfft::{
    Callbacks, Complex32, Complex64, Device, Error, Kind, Load, Store, Transform, TrigType,
    internals,
};
use prismfft_cpu::{error_bound, reference, relative_error};
use prismfft_plan::{Choices, Limits, Problem};
use prismfft_tests::hip::Application;
use rand::SeedableRng;
use rayon::prelude::*;

use crate::case::plans;
use crate::grid::{Grid, Random, refusal};
use crate::hip;

fn callbacks(text: &str) -> Callbacks {
    // SAFETY: the texts here access only what their tests pass to them.
    unsafe { Callbacks::hip(text) }
}

/// A pair of functions that move an array's elements, and count their calls.
fn counting(problem: &Problem) -> String {
    let number = |shape: &[usize]| {
        (0..shape.len())
            .fold("0".to_owned(), |sum, axis| format!("({sum}) * {} + at[{axis}]", shape[axis]))
    };
    let element = |complex| if complex { "float2" } else { "float" };
    let (from, to) =
        (element(problem.kind.has_complex_input()), element(problem.kind.has_complex_output()));
    let (source, target) = (number(&problem.input.shape), number(&problem.output.shape));
    format!(
        "__device__ {from} get(const unsigned* at, void* const* data) {{
            ((int*)data[2])[{source}]++;
            return *({from}*)((float2*)data[0] + {source});
        }}
        __device__ void put(const unsigned* at, {to} value, void* const* data) {{
            ((int*)data[3])[{target}]++;
            *({to}*)((float2*)data[1] + {target}) = value;
        }}"
    )
}

/// Runs a transform with no arrays but those of its callbacks. Returns the most loads of an element.
fn check_counted(device: &Device, plain: &Transform, choices: &Choices, exactly_once: bool) -> i32 {
    let problem = Problem::new(plain).unwrap();
    let both = callbacks(&counting(&problem)).instead_of_load("get").instead_of_store("put");
    let transform = plain.clone().callbacks(both.exactly_once(exactly_once));
    let plan = internals::plan_with(device, &transform, choices).unwrap();
    assert_eq!((plan.input_len(), plan.output_len()), (0, 0));

    let grid = Grid::random(
        &mut Random::seed_from_u64(1),
        &problem.input.shape,
        problem.kind.has_complex_input(),
    );
    let mut input: Vec<_> =
        grid.values.iter().map(|x| Complex32::new(x.re as f32, x.im as f32)).collect();
    let mut output = vec![Complex32::ZERO; problem.output.count()];
    let (mut loads, mut stores) = (vec![0; input.len()], vec![0; output.len()]);
    let data = [
        from_mut(&mut input[..]).cast(),
        from_mut(&mut output[..]).cast(),
        from_mut(&mut loads[..]).cast(),
        from_mut(&mut stores[..]).cast(),
    ];
    let mut application = Application::on(device);
    let scratch = application.allocate(plan.scratch_bytes().max(1));
    let call = plan.hip_call().scratch(scratch, plan.scratch_bytes()).stream(application.stream());
    // SAFETY: everything outlives the wait that follows.
    unsafe { call.callback_data(&data).run() }.unwrap();
    application.wait();

    let actual: Vec<_> = output.iter().map(|x| Complex64::new(x.re.into(), x.im.into())).collect();
    assert!(
        relative_error(&actual, &reference(&problem, &grid.values)) <= error_bound(&problem),
        "{plan}"
    );
    assert!(stores.iter().all(|&count| count == 1) && !loads.contains(&0), "{plan}");
    loads.into_iter().max().unwrap()
}

#[test]
fn each_element_is_loaded_and_stored_once_by_every_algorithm() {
    let device = hip();
    let cases: Vec<_> = [Kind::Fft, Kind::Rfft, Kind::Irfft].into_iter().flat_map(plans).collect();
    cases.par_iter().for_each(|(plain, choices)| {
        // Only a real axis over several passes needs the promise.
        let spread = plain.get_kind() == Kind::Irfft
            && (choices.max_tile_points.is_some() || plain.get_shape()[1] == 105);
        assert_eq!(check_counted(&device, plain, choices, spread), 1, "{plain:?}");
    });
}

#[test]
fn a_dct_that_loads_twice_can_be_made_to_load_once() {
    for trig_type in [TrigType::I, TrigType::III] {
        let plain = Transform::dct(trig_type, [9, 24]).axes([1]);
        let most =
            [false, true].map(|once| check_counted(&hip(), &plain, &Choices::default(), once));
        assert_eq!(most, [2, 1]);
    }
}

#[test]
fn coordinates_count_through_a_batch_that_is_run_in_pieces() {
    let limits =
        Limits { groups_per_dimension: 1, ..internals::target(&hip()).unwrap().limits.clone() };
    let plain = Transform::fft([700, 1, 16]).axes([2]);
    assert_eq!(
        check_counted(&internals::limited_to(&hip(), &limits), &plain, &Choices::default(), false),
        1
    );
}

#[test]
fn callbacks_combine_with_steps_and_may_use_our_names() {
    let text = "
        #define thread 2.0f
        #define parameters at
        #define x1 )
        typedef float u32;
        struct Parameters {};
        __device__ u32 least(const unsigned* at, u32 value, void* const*) { return value + parameters[0]; }
        __device__ float prismfft_store(const unsigned* at, float value, void* const*) { return thread * value + at[0]; }";
    let transform = Transform::rfft([4])
        .load(Load::new().pad_from([2]).window(&[1.0, 2.0]))
        .store(Store::new().crop([1..3; 1]).power())
        .callbacks(callbacks(text).after_load("least").before_store("prismfft_store"));
    let mut output = [0.0f32; 2];
    hip().plan(&transform).unwrap().run(&[1.0f32, 1.0], &mut output).unwrap();
    // The signal is 1 4 0 0, whose bins 1 and 2 have the powers 17 and 9.
    assert_eq!(output, [34.0, 19.0]);
}

#[test]
fn a_mistake_is_blamed_on_its_line() {
    let head = "__device__ float f(const unsigned* at, float value, void* const* data)";
    for (text, expected) in [
        (format!("\n{head} {{\n    return nothing;\n}}"), 3),
        (format!("{head} {{ return value; }}\r\n\r\n\0"), 3),
        ("\n\n\n__device__ float f(float value) { return value; }".into(), 4),
    ] {
        let error =
            refusal(hip().plan(&Transform::rfft([8]).callbacks(callbacks(&text).after_load("f"))));
        assert!(matches!(error, Error::Callback { line, .. } if line == Some(expected)), "{error}");
    }
}
