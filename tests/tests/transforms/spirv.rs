//! What wavefronts need from naga's SPIR-V, which WGSL itself does not promise.

use std::collections::{BTreeSet, HashMap};

use prismfft::{Profile, Transform};
use prismfft_kernel::print::wgsl;
use spirv::{Decoration, MemorySemantics, Op, Scope};

/// The words of a module before its first instruction.
const HEADER_WORDS: usize = 5;

/// The WGSL of a kernel whose workgroups wait for each other.
fn wavefront() -> String {
    let subject = crate::interpreting(Profile::VulkanNvidia).with_wavefronts(Some(64));
    let program = subject.program(&Transform::fft([40, 1024]).axes([1]));
    let mut kernels = program.dispatches.iter().map(|dispatch| &dispatch.kernel);
    wgsl::source(kernels.find(|kernel| kernel.waits()).unwrap(), wgsl::Options::default())
}

/// The operands of each instruction with this opcode.
fn operands(module: &[u32], op: Op) -> Vec<&[u32]> {
    let (mut rest, mut found) = (&module[HEADER_WORDS..], Vec::new());
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16) as usize).unwrap();
        found.extend((first & 0xffff == op as u32).then_some(&instruction[1..]));
    }
    found
}

fn assert_orders_memory_across_the_device(source: &str, module: &[u32]) {
    let constants: HashMap<u32, u32> =
        operands(module, Op::Constant).iter().map(|words| (words[1], words[2])).collect();
    let storage = (MemorySemantics::UNIFORM_MEMORY | MemorySemantics::ACQUIRE_RELEASE).bits();
    let mut barriers = operands(module, Op::ControlBarrier);
    barriers.retain(|words| constants[&words[2]] & storage == storage);
    // One follows the wait, and one precedes the signal.
    assert!(barriers.len() >= 2);
    assert_eq!(barriers.len(), source.matches("storageBarrier()").count());
    assert!(barriers.iter().all(|words| constants[&words[1]] == Scope::Device as u32));

    let decorated = |decoration: Decoration| -> BTreeSet<u32> {
        let all = operands(module, Op::Decorate).into_iter();
        all.filter(|words| words[1] == decoration as u32).map(|words| words[0]).collect()
    };
    let coherent = decorated(Decoration::Coherent);
    // The counters and the output, at least.
    assert!(coherent.len() >= 2 && coherent.is_subset(&decorated(Decoration::Binding)));
    assert_eq!(coherent.len(), source.matches("var<storage, read_write>").count());
    assert!(coherent.is_disjoint(&decorated(Decoration::NonWritable)));
}

macro_rules! check_with {
    ($naga:ident) => {{
        use $naga::valid::{Capabilities, ValidationFlags, Validator};
        let source = wavefront();
        let module = $naga::front::wgsl::parse_str(&source).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let words = $naga::back::spv::write_vec(&module, &info.unwrap(), &Default::default(), None);
        assert_orders_memory_across_the_device(&source, &words.unwrap());
    }};
}

#[test]
fn storage_barriers_span_the_device_and_buffers_are_coherent_in_wgpu_31() {
    check_with!(naga);
}

#[cfg(feature = "full-tests")]
#[test]
fn storage_barriers_span_the_device_and_buffers_are_coherent_in_wgpu_30() {
    check_with!(naga30);
}
