//! Tuning results and their file. `docs/tuning.md` describes the format.
//!
//! They stay the JSON that was read, so that whatever this release cannot use is still saved.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::{fmt, iter};

use prismfft_plan::{Error, Problem, Result};
use serde_json::{Map, Value, json};

use super::Report;
use super::keys::{device_key, transform_key};
use crate::files::{at, replace};
use crate::{Backend, Executor};

const VERSION: u64 = 1;

/// Room for tens of thousands of results.
const MAX_FILE_BYTES: u64 = 64 << 20;

type Object = Map<String, Value>;

/// The winners of tunings, by device and transform. It prints as the text of its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuning {
    /// Each value is an object with an entry for each transform.
    devices: Object,
    /// What the file has besides its version and devices.
    others: Object,
}

impl Tuning {
    /// No results.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the contents of a file. An empty one has no results.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = |reason: &str| Error::InvalidTuning { reason: reason.to_owned() };
        Error::check_limit("bytes in a tuning file", bytes.len() as u128, MAX_FILE_BYTES.into())?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err(invalid("the text is not UTF-8"));
        } else if text.trim().is_empty() {
            return Ok(Self::new());
        }
        let mut others: Object =
            serde_json::from_str(&text).map_err(|cause| invalid(&cause.to_string()))?;
        match others.remove("prismfft_tuning") {
            Some(version) if version.as_f64() == Some(VERSION as f64) => {}
            Some(version) => {
                return Err(invalid(&format!(
                    "the version is {version}; this release reads {VERSION}"
                )));
            }
            None => return Err(invalid("the field \"prismfft_tuning\" is missing")),
        }
        match others.remove("devices").unwrap_or(json!({})) {
            Value::Object(devices) if devices.values().all(Value::is_object) => {
                Ok(Self { devices, others })
            }
            _ => Err(invalid("\"devices\" must be an object with an object for each device")),
        }
    }

    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = |file: File| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        File::open(path).and_then(read).map_err(at(path))?;
        Self::from_bytes(&bytes).map_err(|error| match error {
            Error::InvalidTuning { reason } => {
                Error::InvalidTuning { reason: format!("{}: {reason}", path.display()) }
            }
            error => error,
        })
    }

    /// [Merges](Self::merge) these results into a file, which is created if it is missing.
    ///
    /// The file is replaced only by a complete one, and not at all if it cannot be read. Processes
    /// take turns through an empty file beside it, whose name ends in `.lock`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = |all: &Self| {
            let text = format!("{all}\n");
            Error::check_limit(
                "bytes in a tuning file",
                text.len() as u128,
                MAX_FILE_BYTES.into(),
            )?;
            replace(path, |mut file| file.write_all(text.as_bytes())).map_err(at(path))
        };
        if path.exists() && !path.is_file() {
            return write(self);
        }
        let real_path = fs::canonicalize(path).unwrap_or(path.to_owned());
        let turn = File::create(real_path.with_added_extension("lock")).map_err(at(path))?;
        turn.lock().map_err(at(path))?;
        let mut all = if path.exists() { Self::load(path)? } else { Self::new() };
        all.merge(self);
        write(&all)
    }

    /// Adds other results. Where both have the same device and transform, the other's is kept.
    pub fn merge(&mut self, other: &Self) {
        self.others.extend(other.others.clone());
        for (device, transform, entry) in other.entries() {
            self.insert(device, transform, entry.clone());
        }
    }

    /// The device, the transform and, if it was recorded, the [gain](Report::gain) of each result.
    pub fn list(&self) -> impl Iterator<Item = (&str, &str, Option<f64>)> {
        self.entries().map(|(device, transform, entry)| (device, transform, entry["gain"].as_f64()))
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.devices.iter().flat_map(|(device, entries)| {
            let entries = entries.as_object().into_iter().flatten();
            entries.map(move |(transform, entry)| (device.as_str(), transform.as_str(), entry))
        })
    }

    fn insert(&mut self, device: &str, transform: &str, entry: Value) {
        self.devices.entry(device).or_insert(json!({}))[transform] = entry;
    }

    /// The choices for each pass, unless the problem is untuned or its default won.
    pub(crate) fn choices<B: Backend>(
        &self,
        on: &Executor<B>,
        problem: &Problem,
    ) -> Option<Vec<Value>> {
        self.devices.get(&device_key(on))?[transform_key(problem)]["passes"].as_array().cloned()
    }

    /// The one result of a tuning.
    pub(super) fn of<B: Backend>(
        on: &Executor<B>,
        problem: &Problem,
        passes: Option<Vec<Value>>,
        report: &Report,
    ) -> Self {
        let rounded = |value: f64| (value * 1e3).round() / 1e3;
        let mut entry = json!({
            "gain": rounded(report.gain()),
            "microseconds": rounded(report.time.as_secs_f64() * 1e6),
            "release": env!("CARGO_PKG_VERSION"),
        });
        if let Some(passes) = passes {
            entry["passes"] = passes.into();
        }
        let mut tuning = Self::new();
        tuning.insert(&device_key(on), &transform_key(problem), entry);
        tuning
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own = [("prismfft_tuning", VERSION.into()), ("devices", self.devices.clone().into())];
        let fields =
            iter::chain(self.others.clone(), own.map(|(name, value)| (name.into(), value)));
        write!(f, "{:#}", Value::Object(fields.collect()))
    }
}
