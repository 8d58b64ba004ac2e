use std::sync::Arc;

use shuttle::thread;

use super::*;

type Numbers = Table<MemoryId, u32, u32>;

fn explore(scenario: fn(&Numbers)) {
    let run = move || scenario(&Table::new(Rank::Allocation));
    shuttle::check_random_with_seed(run, 1, 500);
}

/// The number is its own label.
fn insert(table: &Numbers, number: u32) -> MemoryId {
    table.vacancy().fill(number, number).into()
}

#[test]
fn a_lock_admits_one_thread_at_a_time() {
    explore(|table| {
        let counter = insert(table, 0);
        let count = || {
            let mut entry = table.lock(counter).unwrap();
            let seen = *entry;
            thread::yield_now();
            *entry = seen + 1;
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(count))));
        assert_eq!(table.remove(counter), Ok(3));
    });
}

#[test]
fn a_handle_never_finds_the_next_object_in_its_slot() {
    explore(|table| {
        let first = insert(table, 1);
        let is_first_or_gone = |found| found == Ok(1) || found == Err(first.invalid());
        thread::scope(|scope| {
            scope.spawn(|| assert!(is_first_or_gone(table.label(first))));
            scope.spawn(|| assert!(is_first_or_gone(table.lock(first).map(|entry| *entry))));
            assert_eq!(table.remove(first), Ok(1));
            assert_eq!(insert(table, 2).slot(), first.slot());
        });
    });
}

#[test]
fn of_two_threads_that_remove_an_object_one_gets_it() {
    explore(|table| {
        let handle = insert(table, 7);
        let remove = || table.remove(handle).unwrap_or(0);
        let total = thread::scope(|scope| {
            let other = scope.spawn(remove);
            remove() + other.join().unwrap()
        });
        assert_eq!(total, 7);
    });
}

#[test]
fn no_word_that_a_slot_holds_passes_for_a_handle() {
    explore(|table| {
        let refuses = |bits: u64| table.lock(bits.into()).is_err();
        let live = insert(table, 1);
        let held = table.lock(live).unwrap();
        assert_eq!(table.label(live), Ok(1));
        assert!(refuses(u64::from(live) | 1 << 63));
        held.remove();
        for bits in [0, 1 << 63, live.into(), u64::from(live) + 1] {
            assert!(refuses(bits) && table.label(bits.into()).is_err());
        }
    });
}

#[test]
fn a_slot_retires_with_its_last_generation() {
    explore(|table| {
        let mut vacancy = table.vacancy();
        vacancy.key |= LAST_GENERATION;
        let last = MemoryId::from(vacancy.fill(1, 1));
        assert_eq!(table.remove(last), Ok(1));
        assert_ne!(insert(table, 2).slot(), last.slot());
    });
}

#[test]
fn draining_drops_each_live_object_once() {
    let run = || {
        let (table, shared) = (Table::<MemoryId, _>::new(Rank::Slot), Arc::new(()));
        let handles = [(); 3].map(|()| table.insert(shared.clone()));
        table.remove(handles[1]).unwrap();
        assert_eq!((table.drain().count(), table.drain().count()), (2, 0));
        assert_eq!(Arc::strong_count(&shared), 1);
    };
    shuttle::check_random(run, 1);
}
