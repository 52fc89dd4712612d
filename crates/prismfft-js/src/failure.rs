//! What goes wrong, as the host's `PrismfftError` takes it.

use prismfft_plan::Error;
use serde::de::DeserializeOwned;
use serde_json::json;
use wasm_bindgen::JsValue;

/// It is thrown as a string of JSON.
#[derive(Debug)]
pub struct Failure {
    /// Whether a limit is too low. Otherwise the caller has made a mistake.
    is_limit: bool,
    message: String,
}

impl Failure {
    pub fn mistake(message: String) -> Self {
        Self { is_limit: false, message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            is_limit: matches!(error.without_operand(), Error::Limit { .. } | Error::NoF64),
            message: error.to_string(),
        }
    }
}

impl From<Failure> for JsValue {
    fn from(Failure { is_limit, message }: Failure) -> Self {
        json!({ "isLimit": is_limit, "message": message }).to_string().into()
    }
}

/// Parses JSON by way of a `Value`, so that an error has no line and column: the caller never saw
/// the text.
pub fn parsed<T: DeserializeOwned>(text: &str) -> Result<T, Failure> {
    let value = serde_json::from_str(text).and_then(serde_json::from_value);
    value.map_err(|error| Failure::mistake(error.to_string()))
}
