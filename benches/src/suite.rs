//! The cases to time, read from a file of tab-separated values.

use std::fmt;
use std::iter::zip;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use prismfft::{Kind, Norm, Precision, Transform};

/// The columns that describe a case, in the order that they have if there is no header.
pub const COLUMNS: [&str; 5] = ["class", "kind", "precision", "shape", "batch"];

/// The classes that count towards the overall figures: large, packed, out-of-place FFTs.
const BULK_CLASSES: [&str; 7] = ["pow2", "smooth", "prime", "large", "real", "nd", "double"];

/// The runs in one timing, over which the cost of a submission is spread. A single frame takes
/// microseconds, so it needs more.
const REPETITIONS: u32 = 10;
const FRAME_REPETITIONS: u32 = 200;

/// A batch of unscaled transforms over every axis of a shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The group in which it is reported. Some classes also say how it is run.
    pub class: String,
    /// Which transform.
    pub kind: Kind,
    /// The precision of the input and output.
    pub precision: Precision,
    /// One item's shape; for the real kinds, that of the real array.
    pub shape: Vec<usize>,
    /// The number of items.
    pub batch: usize,
}

impl Case {
    /// Whether it counts towards the overall figures.
    pub fn is_bulk(&self) -> bool {
        BULK_CLASSES.iter().any(|class| self.is_of(class))
    }

    /// Whether the result replaces the input.
    pub fn is_in_place(&self) -> bool {
        self.is_of("in-place")
    }

    /// Whether the items are interleaved, as the columns of a matrix are.
    pub fn is_strided(&self) -> bool {
        self.is_of("strided")
    }

    /// The runs in one timing.
    pub fn repetitions(&self) -> u32 {
        if self.is_of("frame") { FRAME_REPETITIONS } else { REPETITIONS }
    }

    /// Where the batch lies among the axes of [`transform`](Self::transform).
    pub fn batch_axis(&self) -> usize {
        if self.is_strided() { self.shape.len() } else { 0 }
    }

    /// The case as prismfft describes it.
    pub fn transform(&self) -> Transform {
        let mut shape = self.shape.clone();
        shape.insert(self.batch_axis(), self.batch);
        let axes = (0..shape.len()).filter(|&axis| axis != self.batch_axis());
        Transform::new(self.kind, shape)
            .axes(axes.map(|axis| axis as isize))
            .precision(self.precision)
            .norm(Norm::None)
            .in_place(self.is_in_place())
    }

    /// The values of [`COLUMNS`].
    pub fn cells(&self) -> [String; 5] {
        let Self { class, kind, precision, shape, batch } = self;
        let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        [class.clone(), kind.to_string(), precision.to_string(), shape, batch.to_string()]
    }

    fn is_of(&self, class: &str) -> bool {
        self.class.eq_ignore_ascii_case(class)
    }

    fn parse(cells: &[&str], columns: [usize; 5]) -> Result<Self> {
        let [class, kind, precision, shape, batch] =
            columns.map(|column| cells.get(column).copied().unwrap_or_default());
        ensure!(
            ![class, kind, precision, shape, batch].contains(&""),
            "expected {}, separated by tabs, but found {cells:?}",
            COLUMNS.join(", ")
        );
        let lengths = shape.split(['x', 'X', '×']).map(count).collect::<Option<_>>();
        Ok(Self {
            class: class.to_owned(),
            kind: named("kind", kind, prismfft_check::kinds())?,
            precision: named(
                "precision",
                precision,
                [Precision::F16, Precision::F32, Precision::F64],
            )?,
            shape: lengths.with_context(|| format!("the shape {shape:?} is not like 1080x1920"))?,
            batch: count(batch).with_context(|| format!("the batch {batch:?} is not like 4096"))?,
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cells().join(" "))
    }
}

fn count(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|&count| count > 0)
}

fn named<T: ToString>(what: &str, name: &str, all: impl IntoIterator<Item = T>) -> Result<T> {
    let mut all: Vec<T> = all.into_iter().collect();
    let names: Vec<String> = all.iter().map(T::to_string).collect();
    match names.iter().position(|known| known.eq_ignore_ascii_case(name)) {
        Some(index) => Ok(all.swap_remove(index)),
        None => bail!("unknown {what} {name:?}: expected one of {}", names.join(", ")),
    }
}

/// Reads a suite, or without a path the built-in one.
pub fn read(path: Option<&Path>) -> Result<Vec<Case>> {
    let Some(path) = path else { return parse_cases(include_bytes!("../suite.tsv")) };
    let read = || parse_cases(&std::fs::read(path)?);
    read().with_context(|| format!("cannot read the suite {}", path.display()))
}

fn parse_cases(bytes: &[u8]) -> Result<Vec<Case>> {
    Ok(parse(bytes, [])?.into_iter().map(|(case, [])| case).collect())
}

/// Each case with its cells in `further` columns, which follow its own if there is no header.
pub fn parse<const N: usize>(
    bytes: &[u8],
    further: [&'static str; N],
) -> Result<Vec<(Case, [String; N])>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .from_reader(text.as_bytes());
    let (mut cases, mut columns) = (Vec::new(), [0, 1, 2, 3, 4]);
    let mut others: [usize; N] = std::array::from_fn(|index| COLUMNS.len() + index);
    for record in reader.records() {
        let record = record?;
        let line = || format!("line {}", record.position().map_or(0, csv::Position::line));
        let cells: Vec<&str> = record.iter().map(str::trim).collect();
        let find = |name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        // A row with two or more names of columns is a header.
        if COLUMNS.into_iter().filter_map(find).count() > 1 {
            for (column, name) in zip(&mut columns, COLUMNS).chain(zip(&mut others, further)) {
                *column = find(name).with_context(|| format!("the header has no {name:?}"))?;
            }
        } else if cells.iter().any(|cell| !cell.is_empty()) {
            let values = others.map(|column| cells.get(column).copied().unwrap_or_default().into());
            cases.push((Case::parse(&cells, columns).with_context(line)?, values));
        }
    }
    ensure!(!cases.is_empty(), "it has no cases");
    Ok(cases)
}

/// Keeps the cases that match any filter, or all if there is none. A filter is a list of words, each
/// of which must be the case's class, kind, precision or shape: `"prime"`, `"nd rfft"`.
pub fn select(mut cases: Vec<Case>, filters: &[String]) -> Result<Vec<Case>> {
    let matches = |case: &Case, filter: &str| {
        let [names @ .., _batch] = case.cells();
        let is_named = |word| names.iter().any(|name| name == word);
        filter.split_whitespace().all(|word| is_named(word) || word == "bulk" && case.is_bulk())
    };
    for filter in filters {
        // It would match every case, so that a stray comma would undo the other filters.
        ensure!(!filter.trim().is_empty(), "a filter is empty");
        ensure!(cases.iter().any(|case| matches(case, filter)), "no case matches {filter:?}");
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| matches(case, filter)));
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_suite_is_valid() {
        let cases = read(None).unwrap();
        assert!(cases.iter().all(|case| prismfft_plan::Problem::new(&case.transform()).is_ok()));
        let selected =
            |filter: &str| select(cases.clone(), &[filter.into()]).map(|kept| kept.len());
        assert_eq!(selected("bulk").unwrap(), 69);
        assert_eq!(selected("nd rfft").unwrap(), 3);
        assert!(selected("nd 17").is_err());
        assert!(selected("").is_err() && selected(" ").is_err());
    }

    #[test]
    fn a_suite_may_come_from_a_spreadsheet() {
        let text = "\u{feff}Class\tKind\tnote\tprecision\tbatch\tshape\r\n\t\t\r\n# comment\r\n\
                    \"nd\"\t FFT\t\tf32\t3\t8 x 4\t1.5\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let cases: Vec<String> =
                parse_cases(bytes).unwrap().iter().map(Case::to_string).collect();
            assert_eq!(cases, ["nd fft f32 8x4 3"]);
        }
    }

    #[test]
    fn a_bad_row_is_named() {
        let error = parse_cases(b"a\tfft\tf32\t8\t1\na\tfft\tf32\t8\t1.024\n").unwrap_err();
        assert_eq!(format!("{error:#}"), "line 2: the batch \"1.024\" is not like 4096");
    }
}
