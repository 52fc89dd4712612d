//! A device's tuning results and overrides.

use std::env;
use std::path::PathBuf;

use prismfft_exec::Job;
use prismfft_plan::{Choices, Result, Transform};

use crate::Device;
use crate::tuning::{Overrides, Report, Tuner, Tuning};

impl Device {
    /// Times candidate plans on buffers of its own, and remembers the winner for [`plan`](Self::plan).
    ///
    /// Each candidate's result is checked against the default plan's, and the default stays unless
    /// it is clearly beaten. Other work on the device disturbs the timings. A browser cannot tune.
    pub fn tune(&self, transform: &Transform, tuner: Tuner<'_>) -> Result<Report> {
        let job = Job::new(transform, &Choices::default())?;
        self.device_for(&job).engine.tune(&job, tuner)
    }

    /// All that this device has tuned or imported.
    pub fn export_tuning(&self) -> Tuning {
        self.engine.export_tuning()
    }

    /// [Merges](Tuning::merge) results into this device's. Later plans follow those that are for it.
    pub fn import_tuning(&self, tuning: &Tuning) {
        self.engine.import_tuning(tuning);
    }

    /// This device, planning with these overrides in place of any earlier ones.
    ///
    /// The two handles can use each other's buffers. The CPU ignores overrides.
    pub fn with_overrides(&self, overrides: Overrides) -> Result<Self> {
        Ok(Self { engine: self.engine.with_overrides(overrides)?, ..self.clone() })
    }

    /// Imports the file that `PRISMFFT_TUNING` names.
    pub(super) fn with_environment(self) -> Result<Self> {
        match env::var_os("PRISMFFT_TUNING").filter(|path| !path.is_empty()).map(PathBuf::from) {
            Some(file) if file.exists() => self.import_tuning(&Tuning::load(file)?),
            Some(file) => log::warn!("PRISMFFT_TUNING names {}, which is missing", file.display()),
            None => {}
        }
        Ok(self)
    }
}
