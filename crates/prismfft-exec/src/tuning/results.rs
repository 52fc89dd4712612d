//! Tuning results and their file. `docs/tuning.md` describes the format.
//!
//! They stay the JSON that was read, so that whatever this release cannot use is still saved.

use std::fs::File;
use std::path::Path;
use std::{fmt, iter};

use prismfft_plan::{Error, Result};
use serde_json::{Map, Value, json};

use super::Report;
use super::keys::{device_key, job_key};
use crate::files::{at, read_at_most, update};
use crate::{Backend, Executor, Job};

const VERSION: u64 = 1;

/// Room for tens of thousands of results.
const MAX_FILE_BYTES: u64 = 64 << 20;
const FILE_BYTES: &str = "bytes in a tuning file";

/// A result has about 25. Two bytes of text can be a value that takes hundreds in memory.
const MAX_FILE_VALUES: u64 = 1 << 19;

type Object = Map<String, Value>;

/// The winners of tunings, by device and transform. It prints as the text of its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuning {
    /// Each value is an object with an entry for each transform.
    devices: Object,
    /// What the file has besides its version and devices.
    others: Object,
}

/// One result of a [`Tuning`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    device: &'a str,
    transform: &'a str,
    fields: &'a Value,
}

impl<'a> Entry<'a> {
    /// The device and its limits, as the file names them.
    pub fn device(&self) -> &'a str {
        self.device
    }

    /// The transform, as the file names it.
    pub fn transform(&self) -> &'a str {
        self.transform
    }

    /// The [gain](Report::gain), if it was recorded.
    pub fn gain(&self) -> Option<f64> {
        self.fields["gain"].as_f64()
    }
}

impl Tuning {
    /// No results.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the contents of a file. An empty one has no results.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = |reason: &str| Error::InvalidTuning { reason: reason.to_owned() };
        check_size(bytes)?;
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
        let path = path.as_ref();
        let file = File::open(path).map_err(at(path))?;
        // This waits for a save that writes in place. Where locks fail, nothing can be saved.
        _ = file.lock_shared();
        Self::read(&file, path)
    }

    fn read(file: &File, path: &Path) -> Result<Self> {
        let bytes = read_at_most(file, path, FILE_BYTES, MAX_FILE_BYTES)?;
        Self::from_bytes(&bytes).map_err(|error| match error {
            Error::InvalidTuning { reason } => {
                Error::InvalidTuning { reason: format!("{}: {reason}", path.display()) }
            }
            error => error,
        })
    }

    /// [Merges](Self::merge) these results into a file, which is created if it is missing.
    ///
    /// A failure leaves the file as it was, and so does a file that cannot be read. Processes take
    /// turns by locking it. Its links, owner and permissions stay.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        update(path, |old| {
            let mut all = old.map_or(Ok(Self::new()), |file| Self::read(file, path))?;
            all.merge(self);
            let text = format!("{all}\n").into_bytes();
            check_size(&text).map(|()| text)
        })
    }

    /// Adds other results. Where both have the same device and transform, the other's is kept.
    pub fn merge(&mut self, other: &Self) {
        self.others.extend(other.others.clone());
        for (device, entries) in other.by_device().filter(|(_, entries)| !entries.is_empty()) {
            let own = self.devices.entry(device).or_insert(json!({}));
            entries.iter().for_each(|(transform, entry)| own[transform] = entry.clone());
        }
    }

    /// Every result, device by device.
    pub fn list(&self) -> impl Iterator<Item = Entry<'_>> {
        self.by_device().flat_map(|(device, entries)| {
            entries.iter().map(move |(transform, fields)| Entry { device, transform, fields })
        })
    }

    fn by_device(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.devices.iter().filter_map(|(device, entries)| Some((&**device, entries.as_object()?)))
    }

    /// The choices for each pass, unless the job is untuned or its default won.
    pub(crate) fn choices<B: Backend>(&self, on: &Executor<B>, job: &Job) -> Option<Vec<Value>> {
        self.devices.get(&device_key(on))?[job_key(job)]["passes"].as_array().cloned()
    }

    /// Whether the job has been tuned, whichever plan won.
    pub(crate) fn has<B: Backend>(&self, on: &Executor<B>, job: &Job) -> bool {
        self.devices.get(&device_key(on)).is_some_and(|entries| entries.get(job_key(job)).is_some())
    }

    /// The one result of a tuning.
    pub(super) fn of<B: Backend>(
        on: &Executor<B>,
        job: &Job,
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
        let devices = Object::from_iter([(device_key(on), json!({ job_key(job): entry }))]);
        Self { devices, others: Object::new() }
    }
}

fn check_size(text: &[u8]) -> Result<()> {
    Error::check_limit(FILE_BYTES, text.len() as u128, MAX_FILE_BYTES.into())?;
    // Every value but the outermost follows one of these.
    let values = text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    Error::check_limit("values in a tuning file", values as u128, MAX_FILE_VALUES.into())
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own = [("prismfft_tuning", VERSION.into()), ("devices", self.devices.clone().into())];
        let fields =
            iter::chain(self.others.clone(), own.map(|(name, value)| (name.into(), value)));
        write!(f, "{:#}", Value::Object(fields.collect()))
    }
}
