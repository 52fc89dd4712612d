//! The module `ndarray`, and shapes as slices.

use approx::assert_abs_diff_eq;
use ndarray::{Array, Array2, Array3, ArrayD, s};
use prismfft::{Complex32, Error, Layout, Transform};

use crate::{DEVICES, assert_close, expected, signal};

#[test]
fn a_shape_is_any_list_of_lengths() {
    let (lengths, plain) = (vec![4, 6], Transform::fft([4, 6]));
    let others = [
        Transform::fft(&lengths[..]),
        Transform::fft(&lengths),
        Transform::fft((2..4).map(|n| 2 * n)),
    ];
    assert_eq!(others, [(); 3].map(|()| plain.clone()));
}

#[test]
fn any_view_gives_the_transform_of_its_elements() {
    let whole = Array3::from_shape_vec((4, 5, 6), signal(120)).unwrap();
    let row = whole.slice(s![0, 0, ..]);
    let views = [
        whole.view(),
        whole.t(),
        whole.view().permuted_axes([1, 2, 0]),
        whole.slice(s![..;-1, .., ..]),
        whole.slice(s![1.., ..;2, 2..;-1]),
        row.broadcast((2, 3, 6)).unwrap(),
    ];
    for view in views {
        let (transform, packed) =
            (Transform::fft(view.shape()).axes([0, -1]), Vec::from_iter(view.iter().copied()));
        let spectrum = prismfft::ndarray::fft(view, [0, -1]).unwrap();
        assert_eq!(spectrum.shape(), view.shape());
        assert_close(spectrum.as_slice().unwrap(), &expected(&transform, &packed));
        assert_close(
            prismfft::ndarray::ifft(&spectrum, [0, 2]).unwrap().as_slice().unwrap(),
            &packed,
        );

        let mut wide =
            Array::from_elem((view.dim().0, 2 * view.dim().1, view.dim().2), Complex32::I);
        DEVICES[1]
            .plan(&transform)
            .unwrap()
            .run_views(view, wide.slice_mut(s![.., ..;2, ..]))
            .unwrap();
        assert_close(
            &Vec::from_iter(wide.slice(s![.., ..;2, ..]).iter().copied()),
            spectrum.as_slice().unwrap(),
        );
        assert!(wide.slice(s![.., 1..;2, ..]).iter().all(|&z| z == Complex32::I));
    }
}

#[test]
fn real_data_comes_back_and_wrong_shapes_are_refused() {
    let image = ArrayD::from_shape_fn(vec![7, 4], |at| (at[0] * at[0] + at[1]) as f64);
    let spectrum = prismfft::ndarray::rfft(&image, [1, 0]).unwrap();
    assert_eq!((spectrum.shape(), spectrum[[0, 0]].re.round()), (&[4, 4][..], image.sum()));
    let again = prismfft::ndarray::irfft(&spectrum, [1, -2], 7).unwrap();
    assert_eq!(again.shape(), image.shape());
    again.iter().zip(&image).for_each(|(a, b)| assert_abs_diff_eq!(a, b, epsilon = 1e-12));
    assert_eq!(prismfft::ndarray::rfft(&Array2::<f32>::zeros((0, 8)), [1]).unwrap().dim(), (0, 5));

    let shape = |expected: [usize; 2]| Error::ViewShape {
        operand: "input",
        expected: expected.into(),
        found: vec![4, 4],
    };
    assert_eq!(prismfft::ndarray::irfft(&spectrum, [0], 9).unwrap_err(), shape([5, 4]));
    assert!(matches!(
        prismfft::ndarray::irfft(&spectrum, [-3], 7),
        Err(Error::AxisOutOfRange { .. })
    ));
    let (square, mut output) =
        (Array2::<Complex32>::zeros((4, 4)), Array2::<Complex32>::zeros((4, 4)));
    let mut run =
        |transform| DEVICES[0].plan(&transform).unwrap().run_views(&square, output.view_mut());
    assert_eq!(run(Transform::fft([2, 8])), Err(shape([2, 8])));
    for layout in [Layout::transposed(), Layout::packed().offset(1)] {
        assert!(matches!(
            run(Transform::fft([4, 4]).input_layout(layout)),
            Err(Error::UnexpectedOperand { .. })
        ));
    }
}
