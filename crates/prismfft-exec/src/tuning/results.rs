//! Tuning results and their file. `docs/tuning.md` describes the format.
//!
//! They stay the JSON that was read, so that whatever this release cannot use is still saved.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;
use std::{fmt, iter};

use prismfft_plan::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Report;
use super::choice::PassChoice;
use super::keys::{device_key, job_key};
use crate::files::{at, read_at_most, update};
use crate::{Backend, Executor, Job};

const VERSION: u64 = 1;

/// Room for tens of thousands of results.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// What an error calls that limit.
const FILE_BYTES: &str = "bytes in a tuning file";

/// Bounds the memory that parsing takes, since a value of two bytes can take hundreds there. One
/// result has about 25 values.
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

/// A result as this release writes it.
#[derive(Serialize)]
struct Record {
    gain: f64,
    microseconds: f64,
    release: &'static str,
    /// `None` if the default won.
    #[serde(skip_serializing_if = "Option::is_none")]
    passes: Option<Vec<PassChoice>>,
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
        let text = decode(bytes).ok_or_else(|| invalid("the text is not UTF-8"))?;
        if text.trim().is_empty() {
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
            let known = self.devices.entry(device).or_insert(json!({}));
            entries.iter().for_each(|(transform, entry)| known[transform] = entry.clone());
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

    /// The job's result, if it has been tuned on this device.
    pub(crate) fn result<B: Backend>(&self, on: &Executor<B>, job: &Job) -> Option<Value> {
        self.devices.get(&device_key(on))?.get(job_key(job)).cloned()
    }

    /// The one result of a tuning.
    pub(super) fn of<B: Backend>(
        on: &Executor<B>,
        job: &Job,
        passes: Option<Vec<PassChoice>>,
        report: &Report,
    ) -> Self {
        let three_decimals = |value: f64| (value * 1e3).round() / 1e3;
        let entry = Record {
            gain: three_decimals(report.gain()),
            microseconds: three_decimals(report.time.as_secs_f64() * 1e6),
            release: env!("CARGO_PKG_VERSION"),
            passes,
        };
        let devices = Object::from_iter([(device_key(on), json!({ job_key(job): entry }))]);
        Self { devices, others: Object::new() }
    }
}

/// UTF-8 or, after a byte order mark, UTF-16, which Windows PowerShell writes.
fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then_some(text)
}

fn check_size(text: &[u8]) -> Result<()> {
    Error::check_limit(FILE_BYTES, text.len() as u128, MAX_FILE_BYTES.into())?;
    // Every value but the outermost follows one of these.
    let values = text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    Error::check_limit("values in a tuning file", values as u128, MAX_FILE_VALUES.into())
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header =
            [("prismfft_tuning", VERSION.into()), ("devices", self.devices.clone().into())];
        let fields =
            iter::chain(self.others.clone(), header.map(|(name, value)| (name.into(), value)));
        write!(f, "{:#}", Value::Object(fields.collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_decoded_by_its_byte_order_mark_and_broken_text_is_refused() {
        let marked = "\u{feff}Größe 𝑁";
        let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
            .map(|bytes| Vec::from_iter(marked.encode_utf16().flat_map(bytes)));
        for bytes in [marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).as_deref(), Some("Größe 𝑁"));
            assert_eq!([1, 2].map(|cut| decode(&bytes[..bytes.len() - cut])), [None, None]);
        }
    }
}
