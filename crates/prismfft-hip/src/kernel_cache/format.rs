//! The bytes of a kernel's file and of a serialised cache. `docs/tuning.md` describes them.

use prismfft_plan::{Error, Result};
use sha2::{Digest as _, Sha256};

/// How every file and serialised cache starts. The last character is the format's version.
pub const MAGIC: &[u8; 16] = b"prismfft code v1";

pub type Digest = [u8; 32];

/// What a record takes besides its code.
pub const RECORD_BYTES: usize = 2 * size_of::<Digest>() + size_of::<u64>();

/// The key of the code that these texts determine.
pub fn key(origin: &[&str]) -> Digest {
    let mut hasher = Sha256::new();
    for part in origin {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

pub fn encode(key: &Digest, code: &[u8], bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.extend(key);
    bytes.extend((code.len() as u64).to_le_bytes());
    bytes.extend(code);
    bytes.extend(Sha256::digest(&bytes[start..]));
}

pub fn decode(bytes: &[u8]) -> Result<Vec<(Digest, &[u8])>> {
    let invalid = |reason| Error::InvalidCache { reason };
    let mut rest = bytes.strip_prefix(MAGIC).ok_or(invalid("it is in another format"))?;
    let mut kernels = Vec::new();
    while !rest.is_empty() {
        kernels.push(take_kernel(&mut rest).ok_or(invalid("it is damaged or cut short"))?);
    }
    Ok(kernels)
}

fn take_kernel<'a>(bytes: &mut &'a [u8]) -> Option<(Digest, &'a [u8])> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (len, rest) = rest.split_first_chunk()?;
    let (code, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
    let expected: Digest = Sha256::digest(&bytes[..bytes.len() - rest.len()]).into();
    *bytes = rest.strip_prefix(&expected)?;
    Some((*key, code))
}
