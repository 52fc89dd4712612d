//! An FFT that a caller's own kernel calls.

use crate::schedule::{Exchange, Recipe};
use crate::{Error, Kind, Language, Precision, Profile, Result, Target, scheduler};

/// No GPU has more in a workgroup.
const MOST_THREADS: usize = 1024;
/// So many f32 points fill half of the largest core's registers.
const MOST_POINTS: usize = 1 << 14;
/// So many fill a thread's registers, and the code grows with them.
const MOST_THREAD_POINTS: usize = 128;
/// All that WebGPU promises.
const WORKGROUP_BYTES: usize = 16 << 10;
/// All that NVIDIA lets a function declare.
const MOST_WORKGROUP_BYTES: usize = 48 << 10;
/// The name stands in every line that touches workgroup memory.
const LONGEST_NAME: usize = 64;
/// What WGSL or C++ keeps for itself, and what the function's own text uses.
const RESERVED: &str = include_str!("reserved_words.txt");

/// The description of an unnormalised FFT that all threads of a workgroup call together.
///
/// Thread `t` of `threads` holds the points `t`, `t + threads`, `t + 2 * threads` and so on, going
/// in and coming out. `prismfft::shader_function` prints it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ShaderFunction {
    kind: Kind,
    len: usize,
    threads: usize,
    name: Option<String>,
    language: Language,
    precision: Precision,
    workgroup_bytes: usize,
}

/// How such a function computes.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "they are those of the description, or of a pass")]
pub struct FunctionPlan {
    pub name: String,
    pub language: Language,
    pub precision: Precision,
    pub is_inverse: bool,
    pub threads: usize,
    pub recipe: Recipe,
    pub exchange: Exchange,
    pub target: Target,
}

impl ShaderFunction {
    /// A [`Kind::Fft`] or [`Kind::Ifft`] of `len` points, which `threads` must divide. It is in
    /// WGSL and f32 by default, and has a name such as `fft256`.
    pub fn new(kind: Kind, len: usize, threads: usize) -> Self {
        let (language, precision) = (Language::Wgsl, Precision::F32);
        Self {
            kind,
            len,
            threads,
            name: None,
            language,
            precision,
            workgroup_bytes: WORKGROUP_BYTES,
        }
    }

    /// Its name, with which every other that the text defines starts too.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// The language of the text.
    pub fn language(self, language: Language) -> Self {
        Self { language, ..self }
    }

    /// f32 or f64.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The most workgroup memory that it may take, in place of 16 KiB. Less costs more barriers.
    pub fn workgroup_bytes(self, bytes: usize) -> Self {
        Self { workgroup_bytes: bytes, ..self }
    }

    /// Checks it, and chooses its radices and exchanges.
    #[doc(hidden)]
    pub fn plan(&self) -> Result<FunctionPlan> {
        let &Self { kind, len, threads, language, precision, .. } = self;
        if !matches!(kind, Kind::Fft | Kind::Ifft) {
            return refuse(format!("it is an fft or an ifft, and no {kind}"));
        } else if precision == Precision::F16 {
            return refuse("it computes in f32 or f64".into());
        } else if !fits(len, threads) {
            return refuse(nearest(len, threads));
        }
        let name = self.name.clone().unwrap_or_else(|| format!("{kind}{len}"));
        check_name(&name)?;

        // The text may run anywhere, so it is planned for the machine that the cost model knows best.
        let mut target = Target::from(match language {
            Language::Wgsl => Profile::VulkanNvidia,
            Language::Hip => Profile::HipNvidia,
        });
        target.limits.workgroup_bytes = self.workgroup_bytes.min(MOST_WORKGROUP_BYTES);
        let (recipe, exchange) = scheduler::function(len, threads, precision, &target)?;
        let is_inverse = kind == Kind::Ifft;
        Ok(FunctionPlan {
            name,
            language,
            precision,
            is_inverse,
            threads,
            recipe,
            exchange,
            target,
        })
    }
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::InvalidFunction { reason })
}

fn fits(len: usize, threads: usize) -> bool {
    (1..=MOST_POINTS).contains(&len)
        && (1..=MOST_THREADS).contains(&threads)
        && len.is_multiple_of(threads)
        && len / threads <= MOST_THREAD_POINTS
}

/// The rule, and what keeps to it on either side of each number.
fn nearest(len: usize, threads: usize) -> String {
    let around = |given: usize, most: usize, works: &dyn Fn(usize) -> bool| {
        let below = (1..given.min(most + 1)).rfind(|&n| works(n));
        let above = (given.saturating_add(1)..=most).find(|&n| works(n));
        Vec::from_iter(below.into_iter().chain(above).map(|n| n.to_string())).join(" or ")
    };
    let mut options = Vec::new();
    match around(threads, MOST_THREADS, &|threads| fits(len, threads)) {
        counts if counts.is_empty() => {}
        counts => options.push(format!("{len} points on {counts} threads")),
    }
    let threads_kept = threads.clamp(1, MOST_THREADS);
    let lengths = around(len, MOST_POINTS, &|len| fits(len, threads_kept));
    options.push(match (&*lengths, threads_kept) {
        ("1", _) => "1 point on 1 thread".into(),
        (_, 1) => format!("{lengths} points on 1 thread"),
        _ => format!("{lengths} points on {threads_kept} threads"),
    });
    format!(
        "{threads} threads cannot hold {len} points. Up to {MOST_THREADS} threads share up to \
         {MOST_POINTS} points equally, with at most {MOST_THREAD_POINTS} for each. The nearest that work are {}",
        options.join(", and ")
    )
}

fn check_name(name: &str) -> Result<()> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
    if !is_word || name.len() > LONGEST_NAME {
        refuse(format!(
            "the name {name:?} is not a letter and then letters, digits or _, {LONGEST_NAME} at most"
        ))
    } else if RESERVED.split_ascii_whitespace().any(|word| word == name) {
        refuse(format!("the name {name:?} has a meaning in WGSL or C++"))
    } else {
        Ok(())
    }
}
