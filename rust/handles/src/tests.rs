use shuttle::thread;

use super::*;

type Numbers = Table<u32, u32>;

fn explore(scenario: fn(&Numbers)) {
    let mut config = shuttle::Config::new();
    config.stack_size = 8 << 20;
    let scheduler = shuttle::scheduler::RandomScheduler::new_from_seed(1, 200);
    shuttle::Runner::new(scheduler, config).run(move || scenario(&Table::new(2)));
}

/// The number is its own label.
fn insert(table: &Numbers, number: u32) -> u64 {
    table.vacancy().unwrap().fill(number, number)
}

fn lock(table: &Numbers, handle: u64) -> Option<Locked<u32, u32>> {
    loop {
        match table.try_lock(handle) {
            Err(Miss::Busy) => thread::yield_now(),
            outcome => return outcome.ok(),
        }
    }
}

fn remove(table: &Numbers, handle: u64) -> Option<u32> {
    lock(table, handle).map(|object| table.remove(object))
}

#[test]
fn a_lock_admits_one_thread_at_a_time() {
    explore(|table| {
        let counter = insert(table, 0);
        let count = || {
            let mut entry = lock(table, counter).unwrap();
            let seen = *entry;
            thread::yield_now();
            *entry = seen + 1;
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(count))));
        assert_eq!(remove(table, counter), Some(3));
    });
}

#[test]
fn a_handle_never_finds_the_next_object_in_its_slot() {
    explore(|table| {
        let first = insert(table, 1);
        let is_first_or_gone = |found| matches!(found, Some(1) | None);
        thread::scope(|scope| {
            scope.spawn(|| assert!(is_first_or_gone(table.label(first))));
            scope.spawn(|| assert!(is_first_or_gone(lock(table, first).map(|entry| *entry))));
            assert_eq!(remove(table, first), Some(1));
            assert_eq!(slot_of(insert(table, 2)), slot_of(first));
        });
    });
}

#[test]
fn of_two_threads_that_remove_an_object_one_gets_it() {
    explore(|table| {
        let handle = insert(table, 7);
        let take = || remove(table, handle).unwrap_or(0);
        let total = thread::scope(|scope| {
            let other = scope.spawn(take);
            take() + other.join().unwrap()
        });
        assert_eq!(total, 7);
    });
}

#[test]
fn no_word_that_a_slot_holds_passes_for_a_handle() {
    explore(|table| {
        let refuses = |bits| table.try_lock(bits).err() == Some(Miss::Unknown);
        let live = insert(table, 1);
        let held = lock(table, live).unwrap();
        assert_eq!(table.label(live), Some(1));
        assert!(refuses(live | 1 << 63));
        table.remove(held);
        for bits in [0, 1 << 63, live, live + 1] {
            assert!(refuses(bits) && table.label(bits).is_none());
        }
    });
}

#[test]
fn a_handle_of_another_table_names_nothing() {
    explore(|table| {
        let foreign = insert(&Table::new(2), 1);
        assert_eq!(slot_of(insert(table, 2)), slot_of(foreign));
        assert_eq!(table.label(foreign), None);
    });
}

#[test]
fn a_slot_retires_with_its_last_generation() {
    explore(|table| {
        let mut vacancy = table.vacancy().unwrap();
        vacancy.key |= LAST_GENERATION;
        let last = vacancy.fill(1, 1);
        assert_eq!(remove(table, last), Some(1));
        assert_ne!(slot_of(insert(table, 2)), slot_of(last));
    });
}

#[test]
fn each_live_object_is_listed_once() {
    explore(|table| {
        let handles = [1, 2, 3].map(|number| insert(table, number));
        remove(table, handles[1]);
        assert!(table.handles().eq([handles[0], handles[2]]));
    });
}
