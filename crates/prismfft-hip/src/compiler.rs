//! hiprtc and NVRTC: from source to a code object for one architecture.

use std::ffi::{CString, c_char, c_int};
use std::sync::Arc;
use std::{panic, ptr, thread};

use prismfft_plan::{Error, Result};

use crate::library::Library;
use crate::table::{Explain, Handle, Spelling, function_table, output, text_at, text_in};

function_table! {
    struct Functions {
        fn create(
            program: *mut Handle,
            source: *const c_char,
            name: *const c_char,
            header_count: c_int,
            headers: *const *const c_char,
            header_names: *const *const c_char,
        ) = hiprtcCreateProgram | nvrtcCreateProgram;
        fn compile(program: Handle, option_count: c_int, options: *const *const c_char)
            = hiprtcCompileProgram | nvrtcCompileProgram;
        fn log_size(program: Handle, bytes: *mut usize)
            = hiprtcGetProgramLogSize | nvrtcGetProgramLogSize;
        fn log(program: Handle, log: *mut u8) = hiprtcGetProgramLog | nvrtcGetProgramLog;
        fn code_size(program: Handle, bytes: *mut usize) = hiprtcGetCodeSize | nvrtcGetCUBINSize;
        fn code(program: Handle, code: *mut u8) = hiprtcGetCode | nvrtcGetCUBIN;
        fn destroy(program: *mut Handle) = hiprtcDestroyProgram | nvrtcDestroyProgram;
    }
}

/// The compilers recurse over long chains of values, and a caller's thread may have little stack.
const STACK_BYTES: usize = 64 << 20;

/// A vendor's run-time compiler, set up for one architecture that it is known to support.
pub struct Compiler {
    functions: Functions,
    options: Vec<CString>,
    /// All that decides its output besides the source: its name, version and options.
    pub(crate) identity: String,
}

impl Compiler {
    pub(crate) fn load(
        library: &Library,
        spelling: Spelling,
        release: &str,
        options: &[&str],
    ) -> Result<Self> {
        Ok(Self {
            identity: format!("{release} {}", options.join(" ")),
            functions: Functions::load(library, spelling, explainer(library, spelling)?)?,
            options: options.iter().map(|option| c_string(option)).collect::<Result<_>>()?,
        })
    }

    /// Compiles `source` to machine code. `name` is for messages.
    pub fn compile(&self, name: &str, source: &str) -> Result<Vec<u8>> {
        thread::scope(|scope| {
            let builder = thread::Builder::new().name("prismfft compile".into());
            let builder = builder.stack_size(STACK_BYTES);
            let worker = builder.spawn_scoped(scope, || self.compile_here(name, source));
            let worker = worker.map_err(|cause| Error::Backend {
                message: format!("no thread could be started for the compiler: {cause}"),
            })?;
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    fn compile_here(&self, name: &str, source: &str) -> Result<Vec<u8>> {
        let (functions, source) = (&self.functions, c_string(source)?);
        // SAFETY: both strings are C strings, and there are no headers.
        let mut program = output(|program| unsafe {
            let (name, none) = (c"prismfft.hip".as_ptr(), ptr::null());
            functions.create(program, source.as_ptr(), name, 0, none, none)
        })?;
        let code = self.build(name, program);
        // SAFETY: the program is live, and is not used again.
        let destroyed = unsafe { functions.destroy(&raw mut program) };
        code.and_then(|code| destroyed.map(|()| code))
    }

    fn build(&self, name: &str, program: Handle) -> Result<Vec<u8>> {
        let functions = &self.functions;
        let options: Vec<_> = self.options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is live, the options are C strings, and each buffer has the size that
        // the compiler asks for. The log gets a byte more, since only NVRTC counts its final zero.
        unsafe {
            if let Err(error) = functions.compile(program, options.len() as c_int, options.as_ptr())
            {
                let mut log = vec![0; output(|bytes| functions.log_size(program, bytes))? + 1];
                functions.log(program, log.as_mut_ptr())?;
                let log = if log[0] == 0 { error.to_string() } else { text_in(&log) };
                return Err(Error::Compile { kernel: name.into(), log });
            }
            let mut code = vec![0; output(|bytes| functions.code_size(program, bytes))?];
            functions.code(program, code.as_mut_ptr())?;
            Ok(code)
        }
    }
}

/// Explains the statuses of the compiler in `library`.
pub fn explainer(library: &Library, spelling: Spelling) -> Result<Explain> {
    let name = spelling.choose(&["hiprtcGetErrorString", "nvrtcGetErrorString"]);
    // SAFETY: this is the signature in both headers.
    let describe: unsafe extern "C" fn(c_int) -> *const c_char = unsafe { library.function(name) }?;
    Ok(Arc::new(move |function, status| {
        // SAFETY: the status is one that the compiler returned, and its text is static.
        let text = unsafe { text_at(describe(status)) };
        Error::Backend { message: format!("{function} returned {status} ({text})") }
    }))
}

pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|cause| Error::Backend { message: cause.to_string() })
}
