// SPDX-License-Identifier: Apache-2.0
//! An OpenCL kernel that is launched once, and then answers requests from a table in shared memory.
//!
//!     cargo run --example round_trip [DEVICE]
mod opencl;

use std::time::Duration;
use umsh::{Binding, Context, OpenOptions, Receiver, Sender};

const PATIENCE: Duration = Duration::from_secs(30);
const COUNT: u64 = 1000;

/// It ends when the requests are closed or stop coming, so it cannot outlive its program for long.
const SOURCE: &str = "
kernel void serve(umsh_handle request_handle, umsh_handle reply_handle, global const ulong *table) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    ulong index;
    while (umsh_receive(&requests, &index, sizeof index, 30 * UMSH_SECOND) == UMSH_OK && index < 1000) {
        const ulong entry = table[index];
        if (umsh_send(&replies, &entry, sizeof entry, 30 * UMSH_SECOND) != UMSH_OK)
            break;
    }
    umsh_channel_close(&replies);
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = std::env::args().nth(1).unwrap_or_else(|| "opencl:0".into());
    // Intel promises nothing for a GPU kernel that is running, so there this takes an opt-in.
    let options = OpenOptions { device: Some(&device), allow_observed: true, ..Default::default() };
    let context = Context::open(&options)?;
    let program = opencl::Program::build(&context, SOURCE)?;

    let mut squares = Binding::<u64>::zeroed(&context, COUNT as usize, &Default::default())?;
    for (number, square) in (0..).zip(squares.iter_mut()) {
        *square = number * number;
    }
    let squares = squares.hand_to_gpu()?; // From here on, no slice of it compiles.

    let requests = Sender::<u64>::new(&context, &Default::default())?;
    let replies = Receiver::<u64>::new(&context, &Default::default())?;
    // SAFETY: the kernel keeps to its channels and stays inside the table.
    unsafe { program.launch("serve", &[&requests, &replies, &squares])? };

    for number in 0..COUNT {
        requests.send(&number, PATIENCE)?;
        assert_eq!(replies.receive(PATIENCE)?, number * number);
    }
    println!("all {COUNT} replies were right");
    Ok(()) // Dropping the requests ends the kernel, and nothing is freed before that.
}
