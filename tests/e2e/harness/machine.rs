//! Tests share two cores, but for one that cannot bear being starved.

use std::cell::OnceCell;

use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

static MACHINE: RwLock<()> = RwLock::const_new(());

thread_local! {
    /// A test has a thread of its own. It takes one share at most, as a second could queue behind a writer.
    static SHARE: OnceCell<RwLockReadGuard<'static, ()>> = const { OnceCell::new() };
}

/// Until the test ends.
pub(super) async fn share() {
    if SHARE.with(|share| share.get().is_none()) {
        let guard = MACHINE.read().await;
        SHARE.with(|share| drop(share.set(guard)));
    }
}

/// Waits for the tests that have a [`Database`](super::Database) to end, and holds back the others.
pub async fn have_the_machine_alone() -> RwLockWriteGuard<'static, ()> {
    MACHINE.write().await
}
