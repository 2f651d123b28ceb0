// SPDX-License-Identifier: Apache-2.0
use crate::{assert_fails, Fixture, MOMENT, PATIENCE};
use std::time::Duration;
use umsh::{sys, BindOptions, Binding, Mutex, Status, Token};

#[test]
fn the_sides_own_a_token_in_turn() -> umsh::Result<()> {
    let fixture = Fixture::new();
    let token = Token::new(fixture.numbers(1))?;
    fixture.launch("double_in_turn", &[&token, token.memory()]);
    for _ in 0..10 {
        let mut number = token.acquire(PATIENCE)?;
        number[0] += 1;
    } // Each guard's end passes the turn to the kernel, which doubles the number.
    assert_eq!(token.into_binding(PATIENCE)?[0], 2046);
    Ok(())
}

#[test]
fn a_timeout_returns_the_token() {
    let fixture = Fixture::new();
    let token = Token::new(fixture.numbers(1)).unwrap();
    fixture.launch("double_in_turn", &[&token, token.memory()]);
    let token = token.into_binding(MOMENT).unwrap_err().value;
    token.acquire(PATIENCE).unwrap()[0] = 1;
    (1..10).for_each(|_| drop(token.acquire(PATIENCE).unwrap()));
    assert_eq!(token.acquire(PATIENCE).unwrap()[0], 1024);
    // The kernel has ended, so the turn never comes back.
    assert_fails(token.acquire(MOMENT), Status::Timeout, "deadline");
    assert_eq!(token.into_binding(PATIENCE).unwrap()[0], 1024);
}

#[test]
fn threads_and_a_kernel_lose_no_update_under_a_mutex() {
    let fixture = Fixture::new();
    let mutex = Mutex::new(fixture.numbers(1)).unwrap();
    fixture.launch("count_under_lock", &[&mutex, mutex.memory()]);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..1000).for_each(|_| mutex.lock(PATIENCE).unwrap()[0] += 1));
        }
    });
    assert_eq!(mutex.into_binding(PATIENCE).unwrap()[0], 4000);
}

#[test]
fn there_is_never_a_second_guard() {
    let fixture = Fixture::new();
    let (token, mutex) = (Token::new(fixture.numbers(1)).unwrap(), Mutex::new(fixture.numbers(1)).unwrap());
    let guards = (token.acquire(Duration::ZERO).unwrap(), mutex.lock(Duration::ZERO).unwrap());
    assert_fails(token.acquire(MOMENT), Status::Timeout, "deadline");
    assert_fails(mutex.lock(MOMENT), Status::Timeout, "deadline");

    std::thread::scope(|scope| drop(scope.spawn(|| drop(guards))));
    std::mem::forget(mutex.lock(Duration::ZERO).unwrap());
    assert_fails(mutex.lock(MOMENT), Status::Timeout, "deadline");
}

#[test]
fn guarded_pages_are_not_reused_under_a_running_kernel() {
    let fixture = Fixture::new();
    let number = fixture.numbers(1);
    let address = number.as_ptr();
    let go = umsh::Signal::to_gpu(&fixture.context, 0).unwrap();
    go.enqueue_wait(1, PATIENCE).unwrap();
    let mutex = Mutex::new(number).unwrap();
    fixture.launch("count_under_lock", &[&mutex, mutex.memory()]);
    drop(mutex);
    let others: Vec<_> = (0..20).map(|_| fixture.numbers(1)).collect();
    go.set(1).unwrap();
    fixture.finish();
    assert!(others.iter().all(|other| other.as_ptr() != address && other[0] == 0));
}

#[test]
fn a_refused_binding_comes_back() {
    let fixture = Fixture::new();
    let options = BindOptions { route: sys::UMSH_ROUTE_COARSE_SVM, ..Default::default() };
    let mut number = Binding::<u64>::zeroed(&fixture.context, 1, &options).unwrap();
    number[0] = 5;
    let failed = Mutex::new(Token::new(number).unwrap_err().value).unwrap_err();
    assert_eq!(failed.value[0], 5);
    assert_fails(Err::<(), _>(failed), Status::Unsupported, "kernel boundaries");
}
