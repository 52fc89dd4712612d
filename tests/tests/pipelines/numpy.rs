//! The unfused evaluation, held against NumPy and SciPy.

use std::iter::zip;

use prismfft::Complex64;
use prismfft_plan::Format;
use prismfft_plan::pipeline::Operand;
use prismfft_tests::pipelines::{Data, Drawn, Menu};
use prismfft_tests::python::script;
use serde_json::{Value, json};

use crate::DOUBLE;

fn arrays(operands: &[Operand], values: &[Vec<Complex64>]) -> Vec<Value> {
    let describe = |(operand, values): (&Operand, &Vec<Complex64>)| {
        let (numbers, is_real) =
            (bytemuck::cast_slice::<_, f64>(values), operand.array.format == Format::Real);
        json!({"name": operand.name, "shape": operand.array.shape, "real": is_real, "numbers": numbers})
    };
    zip(operands, values).map(describe).collect()
}

#[test]
fn random_pipelines_mean_what_numpy_means() {
    let case = |seed| {
        let Drawn { pipeline, numpy } = Drawn::new(
            seed,
            Menu { elements: 200, any_storage: false, short_time: seed >= 1200, ..DOUBLE },
        );
        let data = Data::random(&pipeline, seed);
        json!({
            "program": numpy,
            "parameters": Vec::from_iter(zip(&data.graph.parameters, &data.parameters)),
            "inputs": arrays(&data.graph.inputs, &data.inputs),
            "outputs": arrays(&data.graph.outputs, &data.expected()),
        })
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from_iter((0..1500).map(case)).to_string()).unwrap();

    let outcome = script("tests/tests/pipelines/compare.py").arg(file.path()).output().unwrap();
    assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    assert_eq!(outcome.stdout, b"1500 programs agree\n");
}
