// SPDX-License-Identifier: Apache-2.0
//! Round trips to a running kernel through the safe layer, and through the C calls on the same channels.
//! It prints the row `wrapper/rust` as `umsh-bench --json` would.
//!
//!     cargo bench --bench wrapper -- [--quick] [DEVICE]
#[path = "../examples/round_trip/opencl.rs"]
mod opencl;

use std::mem::size_of;
use std::time::{Duration, Instant};
use umsh::{sys, ChannelOptions, Context, KernelArgument, OpenOptions, Receiver, Sender};

const SOURCE: &str = "
kernel void serve(umsh_handle request_handle, umsh_handle reply_handle) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    ulong message[8];
    while (umsh_receive_relaxed(&requests, message, sizeof message, 30 * UMSH_SECOND) == UMSH_OK) {
        for (int i = 0; i < 8; ++i)
            message[i] = ~message[i];
        if (umsh_send_relaxed(&replies, message, sizeof message, 30 * UMSH_SECOND) != UMSH_OK)
            break;
    }
}";

type Message = [u64; 8];

const PATIENCE_SECONDS: u64 = 30;
/// A sample is the mean of this many round trips, which keeps the clock's own cost out of it.
const BATCH: u64 = 16;

#[inline(never)]
fn through_rust(requests: &Sender<Message>, replies: &Receiver<Message>, first: u64) -> umsh::Result<()> {
    let patience = Duration::from_secs(PATIENCE_SECONDS);
    let mut reply = Message::default();
    for number in first..first + BATCH {
        requests.send_relaxed(&[number; 8], patience)?;
        replies.receive_relaxed_into(&mut reply, patience)?;
        assert!(reply == [!number; 8]);
    }
    Ok(())
}

#[inline(never)]
fn through_c(requests: &Sender<Message>, replies: &Receiver<Message>, first: u64) -> umsh::Result<()> {
    let (requests, replies) = (requests.as_raw().cast(), replies.as_raw().cast());
    let (size, patience) = (size_of::<Message>(), PATIENCE_SECONDS * sys::UMSH_SECOND);
    let mut reply = Message::default();
    for number in first..first + BATCH {
        // SAFETY: both buffers have the channels' size.
        unsafe {
            let sent = sys::umsh_send_relaxed(requests, [number; 8].as_ptr().cast(), size, patience);
            assert!(sent == sys::UMSH_OK);
            let received = sys::umsh_receive_relaxed(replies, reply.as_mut_ptr().cast(), size, patience);
            assert!(received == sys::UMSH_OK);
        }
        assert!(reply == [!number; 8]);
    }
    Ok(())
}

fn process_cpu_us() -> f64 {
    const CLOCK_PROCESS_CPUTIME_ID: i32 = 2;
    extern "C" {
        fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
    }
    let mut time = [0; 2];
    // SAFETY: that is a `timespec` on x86-64 and arm64.
    unsafe { clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time[0] as f64 * 1e6 + time[1] as f64 / 1e3
}

/// Microseconds for each round trip, and the CPU time of all of them.
#[derive(Default)]
struct Timing {
    samples: Vec<f64>,
    cpu_us: f64,
}

impl Timing {
    fn percentile(&mut self, per_mille: usize) -> f64 {
        self.samples.sort_by(f64::total_cmp);
        self.samples[(self.samples.len() - 1) * per_mille / 1000]
    }

    fn json(&mut self, prefix: &str) -> String {
        let cpu_us = self.cpu_us / (self.samples.len() as u64 * BATCH) as f64;
        let [value, p99, p999] = [500, 990, 999].map(|per_mille| self.percentile(per_mille));
        let fields = [("value", value), ("p99", p99), ("p999", p999), ("cpu_us", cpu_us)];
        fields.map(|(name, figure)| format!(r#""{prefix}{name}": {figure}"#)).join(", ")
    }
}

fn json_string(text: &str) -> String {
    let escape = |character| match character {
        '"' | '\\' | '\0'..='\x1f' => format!("\\u{:04x}", character as u32),
        _ => String::from(character),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut quick, mut device) = (false, "opencl:0".into());
    for argument in std::env::args().skip(1) {
        match argument.as_str() {
            "--bench" => {} // Cargo's
            "--quick" => quick = true,
            _ => device = argument,
        }
    }
    let options = OpenOptions { device: Some(&device), allow_observed: true, ..Default::default() };
    let context = Context::open(&options)?;
    let options = ChannelOptions { single_sender: true, ..Default::default() };
    let (requests, replies) = (Sender::new(&context, &options)?, Receiver::new(&context, &options)?);
    // SAFETY: the kernel keeps to its channels.
    unsafe { opencl::Program::build(&context, SOURCE)?.launch("serve", &[&requests, &replies])? };

    // Short turns in the order Rust, C, C, Rust give both the same machine. The first four only warm up.
    let mut timings = [Timing::default(), Timing::default()];
    let mut number = 0;
    for turn in 0..if quick { 12 } else { 2004 } {
        if turn == 4 {
            timings = Default::default();
        }
        let way = [0, 1, 1, 0][turn % 4];
        let cpu_start = process_cpu_us();
        for _ in 0..if quick { 4 } else { 64 } {
            let start = Instant::now();
            [through_rust, through_c][way](&requests, &replies, number)?;
            timings[way].samples.push(start.elapsed().as_secs_f64() * 1e6 / BATCH as f64);
            number += BATCH;
        }
        timings[way].cpu_us += process_cpu_us() - cpu_start;
    }

    let [rust, c] = &mut timings;
    let device = context.device()?;
    let [name, id, driver] = [&device.name, &device.id, &device.driver].map(|text| json_string(text));
    println!(r#"{{"device": {name}, "device_id": {id}, "driver": {driver}, "quick": {quick}, "rows": [{{"#);
    println!(r#"  "name": "wrapper/rust", "unit": "us", {},"#, rust.json(""));
    println!(r#"  "baseline": "the C calls", {},"#, c.json("baseline_"));
    println!(r#"  "speedup": {},"#, c.percentile(500) / rust.percentile(500));
    println!(r#"  "note": "64 bytes, _relaxed calls, single_sender, means of {BATCH}"}}]}}"#);
    Ok(())
}
