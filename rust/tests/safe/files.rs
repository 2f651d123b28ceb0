// SPDX-License-Identifier: Apache-2.0
use crate::{assert_fails, Fixture};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use umsh::{Binding, Status};

/// A file of the numbers below 1001, whose name is no UTF-8.
fn numbers_file(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension(OsStr::from_bytes(b"\xff"));
    std::fs::write(&path, (0..1001).flat_map(u32::to_ne_bytes).collect::<Vec<_>>()).unwrap();
    path
}

#[test]
fn a_whole_file_becomes_a_binding() {
    let Fixture { context, .. } = &Fixture::new();
    let (path, bind, load) = (numbers_file("whole"), Default::default(), Default::default());
    assert!(Binding::<u32>::from_file(context, &path, &bind, &load).unwrap().iter().copied().eq(0..1001));
    assert_fails(
        Binding::<u64>::from_file(context, &path, &bind, &load),
        Status::InvalidArgument,
        "4004 bytes",
    );
    let missing = path.with_file_name("missing");
    assert_fails(Binding::<u8>::from_file(context, missing, &bind, &load), Status::SystemError, "missing");
}

#[test]
fn a_load_changes_its_elements_alone() {
    let fixture = Fixture::new();
    let (path, options) = (numbers_file("range"), Default::default());
    let mut numbers = Binding::<u32>::zeroed(&fixture.context, 5, &Default::default()).unwrap();
    numbers.load_file(1..4, &path, 40, &options).unwrap();
    assert_eq!(*numbers, [0, 10, 11, 12, 0]);

    for elements in [0..6, 1 << 62..(1 << 62) + 1, std::ops::Range { start: 3, end: 2 }] {
        assert_fails(numbers.load_file(elements, &path, 0, &options), Status::InvalidArgument, "outside");
    }
    assert_fails(numbers.load_file(0..5, &path, 4000, &options), Status::InvalidArgument, "4004");
    assert_fails(numbers.load_file(0..5, "a\0b", 0, &options), Status::InvalidArgument, "NUL");
    assert_eq!(*numbers, [0, 10, 11, 12, 0]);
}
