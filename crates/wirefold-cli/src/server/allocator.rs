//! Makes the memory of a large body go back to the system when its exchange is over.

/// Once glibc has freed a large block, it keeps those of up to 32 MiB for each thread to use again.
/// So a few large requests, one after another, would take memory as if they had come together.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the standard library cannot tune the allocator")]
pub fn return_large_blocks() {
    // SAFETY: it takes two integers and no pointer, and is called before any other thread starts.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
