//! What was chosen for a pass, in the words of a tuning file.
//!
//! A choice is never turned into a schedule. Today's candidates are described in the same words, and
//! one that agrees is taken, so a file can select a kernel but cannot shape one.

use std::iter::zip;

use prismfft_plan::schedule::{Pass, Recipe, Step, Wavefront};
use prismfft_plan::{MARGINS, Schedule, Search, Shared, Work};
use serde_json::{Value, json};

/// The one choice that need not agree exactly: it moves with every change to the padding.
const EXCHANGE_BYTES: &str = "exchange_bytes";
const BY_PARTS: &str = "exchange_by_parts";

/// It is on the first pass of a wavefront.
const WAVEFRONT: &str = "wavefront";

/// The choices for each pass of a schedule.
pub fn describe_all(schedule: &Schedule) -> Vec<Value> {
    let mut choices = Vec::from_iter(schedule.passes.iter().map(describe));
    for own in &schedule.wavefronts {
        choices[own.passes.start][WAVEFRONT] = describe_wavefront(own);
    }
    choices
}

/// The choices for the passes of a wavefront.
pub fn describe_shared(shared: &Shared) -> Vec<Value> {
    let mut choices = Vec::from_iter(shared.passes.iter().map(describe));
    choices[0][WAVEFRONT] = describe_wavefront(&shared.wavefront);
    choices
}

fn describe_wavefront(Wavefront { dims, margin, .. }: &Wavefront) -> Value {
    json!({"dims": dims, "margin": margin})
}

pub fn has_wavefront(choices: &[Value]) -> bool {
    choices.iter().any(|choice| choice.get(WAVEFRONT).is_some())
}

/// Files hold these names and values for good. A new kind of choice gets a new name.
pub fn describe(pass: &Pass) -> Value {
    let tiling = &pass.tiling;
    let dfts = pass.body.iter().filter_map(|step| match step {
        Step::Dft { recipe, .. } => Some(spell(recipe)),
        _ => None,
    });
    json!({
        "lengths": lengths(pass),
        "dfts": dfts.collect::<Vec<_>>().join(", "),
        "columns": tiling.columns.iter().product::<usize>(),
        "threads": tiling.threads,
        "staged_load": tiling.staged_load,
        "staged_store": tiling.staged_store,
        BY_PARTS: tiling.exchange.by_parts,
        EXCHANGE_BYTES: tiling.exchange.bytes,
    })
}

/// The factors that a pass transforms, which tell one factorisation from another: `64x8`.
fn lengths(pass: &Pass) -> String {
    let transformed = pass.dims.iter().filter(|dim| dim.transformed);
    joined(transformed.map(|dim| dim.load.len.max(dim.store.len)), "x")
}

fn spell(recipe: &Recipe) -> String {
    match recipe {
        Recipe::Stockham(radices) => joined(radices, "*"),
        Recipe::Rader { radices } => format!("rader({})", joined(radices, "*")),
        Recipe::Bluestein { radices, .. } => format!("bluestein({})", joined(radices, "*")),
        Recipe::Split(first, second) => format!("{} by {}", spell(first), spell(second)),
    }
}

pub fn joined(numbers: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(separator)
}

/// The lengths of each pass.
pub fn factorisation(choices: &[Value]) -> Vec<&Value> {
    choices.iter().map(|choice| &choice["lengths"]).collect()
}

/// The candidate that these choices select, if there is one. What they leave open goes by cost.
pub fn follow(search: &Search, choices: &[Value]) -> Option<Schedule> {
    let has_these_lengths = |outline: &Schedule| {
        outline.passes.iter().map(lengths).eq(factorisation(choices).into_iter().cloned())
    };
    search.outlines().ok()?.into_iter().filter(has_these_lengths).find_map(|outline| {
        let (mut schedule, mut number) = (outline.clone(), 0);
        while let Some(choice) = choices.get(number) {
            if choice.get(WAVEFRONT).is_some() {
                let shared = share(search, &outline, number, choices)?;
                number = shared.wavefront.passes.end;
                shared.apply_to(&mut schedule);
            } else {
                schedule.passes[number] =
                    chosen(search.tilings(&outline.passes[number]), choice)?.0;
                number += 1;
            }
        }
        Some(schedule)
    })
}

/// The wavefront that starts with this pass.
fn share(search: &Search, outline: &Schedule, first: usize, choices: &[Value]) -> Option<Shared> {
    let (own, threads) = (&choices[first][WAVEFRONT], choices[first]["threads"].as_u64()?);
    let runs = search.neighbours(outline).filter(|run| run.start == first);
    let cut = runs
        .flat_map(|run| search.cuts(outline, run))
        .find(|cut| own["dims"] == json!(cut.dims))?;
    let tiled = zip(cut.passes.clone(), &cut.dims).map(|(number, &dim)| {
        chosen(
            search.shared_tilings(&outline.passes[number], dim, threads as usize),
            &choices[number],
        )
    });
    let margin = MARGINS.into_iter().find(|&margin| own["margin"] == margin)?;
    search.shared(outline, &cut, &tiled.collect::<Option<Vec<_>>>()?, margin)
}

fn chosen(tilings: Vec<(Pass, Work)>, choice: &Value) -> Option<(Pass, Work)> {
    let agrees = |name: &str, own: &Value| choice.get(name).is_none_or(|chosen| chosen == own);
    let is_chosen = |(pass, work): &(Pass, Work)| {
        let mut own = describe(pass).as_object().cloned().into_iter().flatten();
        // In a wavefront, a pass with no exchange has the kind of the others.
        let is_free =
            |name: &str| name == EXCHANGE_BYTES || (name == BY_PARTS && work.barriers == 0.0);
        own.all(|(name, own)| is_free(&name) || agrees(&name, &own))
    };
    let bytes = choice[EXCHANGE_BYTES].as_u64();
    (tilings.into_iter())
        // This spares describing most of the thousands.
        .filter(|(pass, _)| agrees("threads", &pass.tiling.threads.into()))
        .filter(is_chosen)
        .min_by_key(|(pass, _)| {
            bytes.map(|bytes| bytes.abs_diff(pass.tiling.exchange.bytes as u64))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recipes_are_spelled_as_version_1_spells_them() {
        let split = Recipe::Split(
            Recipe::Rader { radices: vec![6, 6] }.into(),
            Recipe::Stockham(vec![8, 4]).into(),
        );
        assert_eq!(spell(&split), "rader(6*6) by 8*4");
        assert_eq!(spell(&Recipe::Bluestein { len: 59, radices: vec![16, 8] }), "bluestein(16*8)");
    }
}
