//! What was chosen for a pass, as a tuning file holds it.
//!
//! A choice is never turned into a schedule. The scheduler's candidates are described in the same
//! way, and one that agrees is taken, so a file can select a kernel but cannot shape one.

use std::iter::zip;

use prismfft_plan::schedule::{Pass, Recipe, Step, Wavefront};
use prismfft_plan::{MARGINS, Schedule, Search, TiledWavefront, Work};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// The choices for one pass. What a file leaves out is `None`, and is left to the cost model.
///
/// These names and values are part of the file's format, which `docs/tuning.md` describes. A new
/// kind of choice gets a new name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PassChoice {
    /// The factors that it transforms, which tell one factorisation from another: `64x8`.
    pub lengths: String,
    #[serde(default, deserialize_with = "not_null")]
    pub dfts: Option<String>,
    #[serde(default, deserialize_with = "not_null")]
    pub columns: Option<usize>,
    #[serde(default, deserialize_with = "not_null")]
    pub threads: Option<usize>,
    #[serde(default, deserialize_with = "not_null")]
    pub staged_load: Option<bool>,
    #[serde(default, deserialize_with = "not_null")]
    pub staged_store: Option<bool>,
    #[serde(default, deserialize_with = "not_null")]
    pub exchange_by_parts: Option<bool>,
    /// Only a hint, since it moves with every change to the padding: the nearest is taken.
    #[serde(default, deserialize_with = "hint")]
    pub exchange_bytes: Option<u64>,
    /// Set on the first pass of a wavefront.
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub wavefront: Option<WavefrontChoice>,
}

/// The fields of a [`Wavefront`] from which the others follow.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WavefrontChoice {
    dims: Vec<usize>,
    margin: usize,
}

/// In format 1, `null` is a value that no candidate has, and not a choice that is left open.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// A hint that is no whole number is ignored.
fn hint<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    Value::deserialize(from).map(|value| value.as_u64())
}

impl From<&Pass> for PassChoice {
    fn from(pass: &Pass) -> Self {
        let tiling = &pass.tiling;
        let dfts = pass.body.iter().filter_map(|step| match step {
            Step::Dft { recipe, .. } => Some(spell(recipe)),
            _ => None,
        });
        Self {
            lengths: lengths(pass),
            dfts: Some(joined(dfts, ", ")),
            columns: Some(tiling.columns.iter().product()),
            threads: Some(tiling.threads),
            staged_load: Some(tiling.staged_load),
            staged_store: Some(tiling.staged_store),
            exchange_by_parts: Some(tiling.exchange.by_parts),
            exchange_bytes: Some(tiling.exchange.bytes as u64),
            wavefront: None,
        }
    }
}

impl From<&Wavefront> for WavefrontChoice {
    fn from(wavefront: &Wavefront) -> Self {
        Self { dims: wavefront.dims.clone(), margin: wavefront.margin }
    }
}

impl PassChoice {
    /// The tiling that agrees with these choices and has the nearest size of exchange.
    fn select(&self, tilings: Vec<(Pass, Work)>) -> Option<(Pass, Work)> {
        fn allows<T: PartialEq>(chosen: &Option<T>, offered: &Option<T>) -> bool {
            chosen.is_none() || chosen == offered
        }
        let agrees = |(pass, work): &(Pass, Work)| {
            let offered = Self::from(pass);
            // In a wavefront, a pass with no exchange takes the kind of exchange of the others.
            let has_no_exchange = work.barriers == 0.0;
            self.lengths == offered.lengths
                && allows(&self.dfts, &offered.dfts)
                && allows(&self.columns, &offered.columns)
                && allows(&self.staged_load, &offered.staged_load)
                && allows(&self.staged_store, &offered.staged_store)
                && (has_no_exchange || allows(&self.exchange_by_parts, &offered.exchange_by_parts))
        };
        (tilings.into_iter())
            // Threads come first, which spares describing most of the thousands of tilings.
            .filter(|(pass, _)| allows(&self.threads, &Some(pass.tiling.threads)))
            .filter(agrees)
            .min_by_key(|(pass, _)| {
                self.exchange_bytes.map(|bytes| bytes.abs_diff(pass.tiling.exchange.bytes as u64))
            })
    }
}

/// The choices for each pass of a schedule.
pub fn of_schedule(schedule: &Schedule) -> Vec<PassChoice> {
    let mut choices = Vec::from_iter(schedule.passes.iter().map(PassChoice::from));
    for wavefront in &schedule.wavefronts {
        choices[wavefront.passes.start].wavefront = Some(wavefront.into());
    }
    choices
}

/// The choices for the passes of a wavefront.
pub fn of_wavefront(TiledWavefront { wavefront, passes, .. }: &TiledWavefront) -> Vec<PassChoice> {
    let mut choices = Vec::from_iter(passes.iter().map(PassChoice::from));
    choices[0].wavefront = Some(wavefront.into());
    choices
}

pub fn has_wavefront(choices: &[PassChoice]) -> bool {
    choices.iter().any(|choice| choice.wavefront.is_some())
}

/// The lengths of each pass.
pub fn factorisation(choices: &[PassChoice]) -> Vec<&str> {
    choices.iter().map(|choice| &*choice.lengths).collect()
}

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

/// The candidate that these choices select, if there is one. What they leave open goes by cost.
pub fn select_schedule(search: &Search, choices: &[PassChoice]) -> Option<Schedule> {
    let has_these_lengths =
        |outline: &Schedule| outline.passes.iter().map(lengths).eq(factorisation(choices));
    search.outlines().ok()?.into_iter().filter(has_these_lengths).find_map(|outline| {
        let (mut schedule, mut number) = (outline.clone(), 0);
        while let Some(choice) = choices.get(number) {
            if choice.wavefront.is_some() {
                let shared = select_wavefront(search, &outline, number, choices)?;
                number = shared.wavefront.passes.end;
                shared.apply_to(&mut schedule);
            } else {
                schedule.passes[number] = choice.select(search.tilings(&outline.passes[number]))?.0;
                number += 1;
            }
        }
        Some(schedule)
    })
}

/// The wavefront that starts with the pass `first`.
fn select_wavefront(
    search: &Search,
    outline: &Schedule,
    first: usize,
    choices: &[PassChoice],
) -> Option<TiledWavefront> {
    let (chosen, threads) = (choices[first].wavefront.as_ref()?, choices[first].threads?);
    let runs = search.neighbours(outline).filter(|run| run.start == first);
    let cut =
        runs.flat_map(|run| search.partitions(outline, run)).find(|cut| cut.dims == chosen.dims)?;
    let tiled = zip(cut.passes.clone(), &cut.dims).map(|(number, &dim)| {
        choices[number].select(search.wavefront_tilings(&outline.passes[number], dim, threads))
    });
    let margin = MARGINS.into_iter().find(|&margin| margin == chosen.margin)?;
    search.tiled_wavefront(outline, &cut, &tiled.collect::<Option<Vec<_>>>()?, margin)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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

    #[test]
    fn a_pass_has_the_fields_of_version_1() {
        let mut stored = json!({
            "lengths": "256", "dfts": "16*16", "columns": 16, "threads": 256, "staged_load": false,
            "staged_store": true, "exchange_by_parts": true, "exchange_bytes": 16896,
        });
        let rewritten = |stored: &Value| json!(PassChoice::deserialize(stored).unwrap());
        assert_eq!(rewritten(&stored), stored);
        stored["wavefront"] = json!({"dims": [0, 0], "margin": 2});
        assert_eq!(rewritten(&stored), stored);
    }

    #[test]
    fn only_lengths_are_required_and_only_the_hint_may_have_any_value() {
        let read = |stored: Value| PassChoice::deserialize(stored).ok();
        assert_eq!(
            read(json!({"lengths": "64", "exchange_bytes": "many", "unheard_of": 1})),
            Some(PassChoice { lengths: "64".into(), ..PassChoice::default() })
        );
        assert_eq!(read(json!({"threads": 64})), None);
        assert_eq!(read(json!({"lengths": "64", "threads": null})), None);
    }
}
