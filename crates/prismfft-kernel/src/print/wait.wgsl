var<workgroup> is_ready: u32;

// This relies on Vulkan: there a storageBarrier orders @coherent memory for the whole device.
fn wait_for(thread: u32, counter: u32, count: u32, mark: u32, alarm: u32) -> bool {
    if (count == 0u) { return true; }
    if (thread == 0u) {
        var done = atomicLoad(&counters[counter]);
        for (var polls = 4096u; done < count && polls > 0u; polls--) {
            if (atomicLoad(&counters[alarm]) != 0u) { break; }
            done = atomicLoad(&counters[counter]);
        }
        if (done < count) {
            atomicStore(&counters[mark], 1u);
            atomicStore(&counters[alarm], 1u);
        }
        is_ready = u32(done >= count);
    }
    storageBarrier();
    workgroupBarrier();
    return is_ready != 0u;
}

fn signal(thread: u32, counter: u32) {
    storageBarrier();
    if (thread == 0u) { atomicAdd(&counters[counter], 1u); }
}
