//! Shared memory orders streams, and makes the host wait, exactly as far as it must.

use level_zero_sys::*;
use oneapi_runtime::*;

use crate::rig::*;

#[test]
fn a_second_stream_comes_after_the_first_without_the_host_waiting() {
    in_all_settings(&[], |rig| {
        let (cell, first, second) = (rig.cell(0), rig.stream(), rig.stream());
        let gate = rig.gate(first);
        rig.add(first, cell, 3);
        rig.try_step(second, cell, cell, 10, 0).unwrap();
        assert!(rig.is_stream_held(second));
        gate.open();
        assert_eq!(rig.read(second, cell), 30);
    });
}

#[test]
fn a_wait_is_not_repeated_for_other_memory_that_it_covers() {
    with_defaults(&[NULL_DEVICE], |rig| {
        let (a, b, first, second) = (rig.cell(0), rig.cell(0), rig.stream(), rig.stream());
        rig.gate(first);
        rig.step(first, a, b, 1, 1);
        rig.add(second, a, 1);
        assert_eq!(rig.submissions_of(|| rig.add(second, b, 1)), 0);
    });
}

#[test]
fn a_stream_does_not_wait_for_what_the_owner_waits_for_later() {
    in_all_settings(&[], |rig| {
        let (early, late) = (rig.cell(0), rig.cell(0));
        let [held, owner, user] = [(); 3].map(|()| rig.stream());
        rig.gate(held);
        rig.add(held, late, 1);
        rig.add(owner, early, 3);
        rig.add(owner, late, 1);
        rig.add(user, early, 1);
        assert_eq!(rig.read(user, early), 4);
        assert!(rig.is_stream_held(owner));
    });
}

#[test]
fn the_host_waits_only_for_dirty_memory_and_only_for_its_owner() {
    in_all_settings(&[], |rig| {
        for kind in [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host] {
            let [clean, busy, stuck] = [7, 0, 0].map(|value| rig.cell_of(kind, value));
            let (held, free) = (rig.stream(), rig.stream());
            let gate = rig.gate(held);
            rig.add(held, stuck, 2);
            rig.add(free, busy, 5);
            assert_eq!(rig.read(held, clean), 7);
            assert_eq!(rig.read(held, busy), 5);
            assert!(rig.is_held(|progress| rig.download(free, &mut [0; 8], (stuck, 0), progress)));
            gate.open();
            assert_eq!(rig.read(free, stuck), 2);
        }
    });
}

#[test]
fn host_access_to_clean_memory_calls_for_no_wait() {
    in_all_settings(&[], |rig| {
        let (cell, stream) = (rig.cell_of(MemoryKind::Shared, 0), rig.stream());
        rig.add(stream, cell, 2);
        rig.sync(stream).unwrap();
        rig.gate(stream);
        rig.host_access(Some(stream), cell, Access::Update).unwrap();
        rig.add(stream, cell, 1);
        assert!(rig.is_held(|_| rig.host_access(Some(stream), cell, Access::Update)));
    });
}

#[test]
fn a_download_gets_in_though_the_owner_never_rests() {
    in_all_settings(&[], |rig| {
        let (cell, owner, reader) = (rig.cell(0), rig.stream(), rig.stream());
        let (mut bytes, mut tries) = ([0; 8], 0);
        let download = |progress: &mut Progress| {
            tries += 1;
            rig.add(owner, cell, 1);
            rig.download(reader, &mut bytes, (cell, 0), progress)
        };
        rig.block_on(download).unwrap();
        assert!(tries <= 3 && (1..=2).contains(&u64::from_ne_bytes(bytes)));
    });
}

#[test]
fn threads_that_name_the_same_memory_in_opposite_order_neither_race_nor_deadlock() {
    in_all_settings(&[("ONEAPI_BATCH_TIMEOUT_US", "100")], |rig| {
        let (a, b) = (rig.cell(0), rig.cell(0));
        let counting = [
            Parameter::Uses(32, Access::Update),
            STEP[0],
            STEP[1],
            STEP[2],
            STEP[3],
        ];
        let kernel = rig.kernel(c"step", &counting);
        std::thread::scope(|scope| {
            for (own, other) in [(a, b), (b, a), (a, b), (b, a)] {
                let words = [own.into(), own.into(), 1, 1, other.into()];
                let stream = rig.stream();
                scope.spawn(move || {
                    (0..200)
                        .for_each(|_| rig.block_on(|_| rig.call(stream, kernel, words)).unwrap());
                });
            }
        });
        let stream = rig.stream();
        assert_eq!([a, b].map(|cell| rig.read(stream, cell)), [400, 400]);
    });
}

#[test]
fn a_pointer_takes_ownership_and_does_not_wait() {
    in_all_settings(&[], |rig| {
        let (cell, first, second) = (rig.cell(0), rig.stream(), rig.stream());
        let raw = [
            Parameter::Pointer(0),
            Parameter::Pointer(0),
            STEP[2],
            STEP[3],
        ];
        let (kernel, gate) = (rig.kernel(c"step", &raw), rig.gate(first));
        rig.add(first, cell, 3);
        let address = rig.device_pointer(second, cell).unwrap();
        rig.call(second, kernel, [address.0, 0, 10, 0]).unwrap();
        assert!(rig.is_stream_held(second));
        gate.open();
        assert_eq!(rig.read(second, cell), 30);
    });
}

#[test]
fn a_library_works_between_what_is_recorded_and_what_follows() {
    let test = |rig: &Rig| {
        let (from, to, stream, other) = (rig.cell(0), rig.cell(0), rig.stream(), rig.stream());
        let gate = rig.gate(stream);
        rig.add(stream, from, 3);
        let list = ze_command_list_handle_t(rig.lend(stream).unwrap().list);
        let [source, target] = [from, to].map(|cell| rig.device_pointer(stream, cell).unwrap().0);
        let copy = rig.api().zeCommandListAppendMemoryCopy;
        let no_event = ze_event_handle_t::NULL;
        // SAFETY: the list is lent to us, and both cells are live.
        succeeds(unsafe {
            copy(
                list,
                target as _,
                source as _,
                8,
                no_event,
                0,
                std::ptr::null(),
            )
        });
        fails_with(rig.try_step(stream, to, to, 1, 1), "borrowed");
        assert!(rig.is_held(|_| rig.try_step(other, to, to, 10, 0)));
        rig.take_back(stream).unwrap();
        rig.add(stream, from, 2);
        rig.step(other, to, to, 10, 0);
        gate.open();
        assert_eq!([from, to].map(|cell| rig.read(other, cell)), [5, 30]);
    };
    in_all_settings(&[], test);
    with_defaults(&[LEGACY], test);
}
