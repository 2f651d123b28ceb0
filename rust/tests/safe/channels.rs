// SPDX-License-Identifier: Apache-2.0
use crate::{assert_fails, Fixture, MOMENT, PATIENCE};
use std::panic::{catch_unwind, AssertUnwindSafe};
use umsh::{sys, ChannelOptions, Plain, Receiver, Sender, Signal, Status, ToCpu};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(128))]
struct Message([u64; 16]);
unsafe impl Plain for Message {}

/// The same words for the same seed.
fn message(seed: u64) -> Message {
    Message(std::array::from_fn(|index| (seed * 16 + index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

fn reply(seed: u64) -> Message {
    Message(message(seed).0.map(|word| !word))
}

const PLAIN: ChannelOptions =
    ChannelOptions { capacity: 8, format: sys::UMSH_SLOTS_PLAIN, single_sender: false };

fn serve(fixture: &Fixture, options: &ChannelOptions) -> (Sender<Message>, Receiver<Message>, Signal<ToCpu>) {
    let requests = Sender::new(&fixture.context, options).unwrap();
    let replies = Receiver::new(&fixture.context, options).unwrap();
    let ended = Signal::to_cpu(&fixture.context, 0).unwrap();
    fixture.launch("invert", &[&requests, &replies, &ended]);
    (requests, replies, ended)
}

#[track_caller]
fn assert_ends(ended: &Signal<ToCpu>, status: sys::umsh_status) {
    ended.wait(1, PATIENCE).unwrap();
    assert_eq!(ended.value().unwrap(), status.0.into());
}

#[test]
fn every_way_to_send_meets_every_way_to_receive() {
    let fixture = Fixture::new();
    for options in [Default::default(), PLAIN, ChannelOptions { single_sender: true, ..PLAIN }] {
        let (mut requests, mut replies, _) = serve(&fixture, &options);
        let in_place = u64::from(options.format == sys::UMSH_SLOTS_PLAIN);
        let (ways_to_send, ways_to_receive) = (3 + in_place, 4 + in_place);
        for seed in 0..ways_to_send * ways_to_receive {
            match seed % ways_to_send {
                0 => requests.send(&message(seed), PATIENCE).unwrap(),
                1 => requests.send_relaxed(&message(seed), PATIENCE).unwrap(),
                2 => requests.send_batch(&[message(seed)], PATIENCE).unwrap(),
                _ => requests.send_in_place(PATIENCE, |slot| *slot = message(seed)).unwrap(),
            }
            let mut buffer = [message(0); 3];
            match seed / ways_to_send {
                0 => buffer[0] = replies.receive(PATIENCE).unwrap(),
                1 => replies.receive_into(&mut buffer[0], PATIENCE).unwrap(),
                2 => replies.receive_relaxed_into(&mut buffer[0], PATIENCE).unwrap(),
                3 => assert_eq!(replies.receive_batch(&mut buffer, PATIENCE).unwrap().len(), 1),
                _ => replies.receive_in_place(PATIENCE, |slot| buffer[0] = *slot).unwrap(),
            }
            assert_eq!(buffer[0], reply(seed));
        }
    }
}

#[test]
fn threads_share_a_sender() {
    let fixture = Fixture::new();
    let (requests, replies, _) = &serve(&fixture, &Default::default());
    let received: Vec<_> = std::thread::scope(|scope| {
        for first in [0, 100, 200] {
            scope.spawn(move || {
                (first..first + 100).for_each(|seed| requests.send(&message(seed), PATIENCE).unwrap())
            });
        }
        (0..300).map(|_| replies.receive(PATIENCE).unwrap()).collect()
    });
    assert!((0..300).all(|seed| received.contains(&reply(seed))));
}

#[test]
fn a_dropped_sender_delivers_what_it_sent_and_ends_the_kernel() {
    let fixture = Fixture::new();
    let (requests, replies, ended) = serve(&fixture, &Default::default());
    requests.send_batch(&[message(1), message(2)], PATIENCE).unwrap();
    drop(requests);
    assert_eq!([(); 2].map(|()| replies.receive(PATIENCE).unwrap()), [reply(1), reply(2)]);
    assert_fails(replies.receive(PATIENCE), Status::Closed, "closed");
    assert_ends(&ended, sys::UMSH_CLOSED);
}

#[test]
fn a_dropped_receiver_ends_a_kernel_that_needs_room() {
    let fixture = Fixture::new();
    let (requests, replies, ended) = serve(&fixture, &PLAIN);
    drop(replies);
    requests.send_batch(&[message(0); 9], PATIENCE).unwrap();
    assert_ends(&ended, sys::UMSH_CLOSED);
}

#[test]
fn a_failed_batch_tells_how_many_went() {
    let fixture = Fixture::new();
    let sender = Sender::<u8>::new(&fixture.context, &PLAIN).unwrap();
    let failed = sender.send_batch(&[0; 11], MOMENT).unwrap_err();
    assert_eq!((failed.error.status(), failed.value), (Status::Timeout, 8));
    sender.close().unwrap();
    assert_fails(sender.send(&0, MOMENT), Status::Closed, "closed");
}

#[test]
fn a_panic_frees_a_read_slot_and_sends_no_half_written_one() {
    let fixture = Fixture::new();
    let (mut requests, mut replies, ended) = serve(&fixture, &PLAIN);
    requests.send_batch(&[message(1), message(2)], PATIENCE).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| replies.receive_in_place(PATIENCE, |_| panic!()))).is_err());
    assert_eq!(replies.receive(PATIENCE).unwrap(), reply(2));

    assert!(catch_unwind(AssertUnwindSafe(|| requests.send_in_place(PATIENCE, |_| panic!()))).is_err());
    assert_ends(&ended, sys::UMSH_CANCELLED);
    assert_fails(replies.receive(PATIENCE), Status::Closed, "closed");
}

#[test]
fn unfit_messages_are_refused() {
    let Fixture { context, .. } = &Fixture::new();
    assert_fails(Sender::<[u8; 0]>::new(context, &PLAIN), Status::InvalidArgument, "message_size is 0");
    let mut tagged = Receiver::<u8>::new(context, &Default::default()).unwrap();
    assert_fails(tagged.receive_in_place(MOMENT, |_| ()), Status::Unsupported, "tagged");
    assert_fails(tagged.receive_batch(&mut [], MOMENT), Status::InvalidArgument, "count is 0");
}
