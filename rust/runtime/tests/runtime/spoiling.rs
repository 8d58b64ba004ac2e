//! A kernel's fault follows the data: who is thrown it, how often, and what is kept for that.

use std::time::Duration;

use oneapi_runtime::*;
use oneapi_testkit::{allocations, isolated};

use crate::rig::*;

#[track_caller]
fn throws<T: std::fmt::Debug + PartialEq>(site: u64, result: Result<T>) {
    assert_eq!(result, Err(Error::KernelFault(site)));
}

/// Reads a cell on behalf of a task that has met no failure yet.
fn read_as_stranger(rig: &Rig, cell: MemoryId) -> Result<u64> {
    rig.try_read(rig.stream(), cell)
}

#[test]
fn each_reader_of_spoiled_memory_is_thrown_the_fault_once() {
    in_all_settings(&[], |rig| {
        for kind in [MemoryKind::Device, MemoryKind::Shared] {
            let (input, output, own) = (rig.cell(4), rig.cell_of(kind, 0), rig.stream());
            rig.risk(own, output, input, 77);
            for reader in [rig.stream(), own, rig.stream()] {
                assert_eq!(rig.read(reader, input), 4);
                throws(77, rig.try_read(reader, output));
                assert_eq!(rig.read(reader, output), 5);
                rig.sync_all(reader).unwrap();
            }
        }
    });
}

#[test]
fn its_own_stream_throws_a_fault_that_others_have_met() {
    in_all_settings(&[], |rig| {
        let (cell, own) = (rig.cell(0), rig.stream());
        rig.risk(own, cell, cell, 77);
        throws(77, read_as_stranger(rig, cell));
        throws(77, rig.sync(own));
        assert_eq!(rig.read(own, cell), 1);
    });
}

#[test]
fn a_caller_that_was_thrown_another_streams_fault_may_read_what_it_spoiled() {
    with_defaults(&[], |rig| {
        let (cell, own, queue) = (rig.cell(0), rig.stream(), rig.stream());
        rig.risk(queue, cell, cell, 1);
        throws(
            1,
            rig.block_on(|progress| rig.synchronize(queue, Wait::Stream, own, progress)),
        );
        assert_eq!(rig.read(own, cell), 1);
        rig.risk(queue, cell, cell, 2);
        let event = rig.record_event(queue).unwrap();
        throws(2, rig.block_on(|_| rig.synchronize_event(event, Some(own))));
        assert_eq!(rig.read(own, cell), 2);
    });
}

#[test]
fn only_the_launch_that_failed_spoils_anything() {
    in_all_settings(&[], |rig| {
        let (input, stream) = (rig.cell(0), rig.stream());
        let outputs = [(); 5].map(|()| rig.cell(0));
        for (output, site) in outputs.into_iter().zip([0, 1, 0, 2, 0]) {
            rig.risk(stream, output, input, site);
        }
        let fault = |site| Err(Error::KernelFault(site));
        let found = outputs.map(|output| read_as_stranger(rig, output));
        assert_eq!(found, [Ok(1), fault(1), Ok(1), fault(2), Ok(1)]);
        throws(1, rig.sync(stream));
        throws(2, rig.sync(stream));
        rig.sync(stream).unwrap();
    });
}

#[test]
fn thousands_of_unfinished_launches_keep_their_faults_apart() {
    with_defaults(&[], |rig| {
        let ([input, sound, failed], stream) = ([0; 3].map(|it| rig.cell(it)), rig.stream());
        (0..300).for_each(|_| rig.risk(stream, sound, input, 0));
        rig.sync(stream).unwrap();
        let gate = rig.gate(stream);
        for launch in 0..3000 {
            match launch % 700 {
                0 => rig.risk(stream, failed, input, 1 + launch),
                _ => rig.risk(stream, sound, input, 0),
            }
        }
        gate.open();
        assert_eq!(read_as_stranger(rig, sound), Ok(1));
        (0..5).for_each(|fault| throws(1 + 700 * fault, rig.sync(stream)));
        rig.sync(stream).unwrap();
    });
}

#[test]
fn a_fault_passes_through_streams_that_nobody_looks_at_and_memory_that_is_freed() {
    in_all_settings(&[], |rig| {
        let (mut cell, first) = (rig.cell(0), rig.stream());
        let gate = rig.gate(first);
        rig.risk(first, cell, cell, 77);
        for turn in 0..100 {
            let stream = rig.stream();
            let next = rig.memory(stream, 8).0;
            match turn % 2 {
                0 => rig.step(stream, next, cell, 1, 1),
                _ => rig.copy(stream, (next, 0), (cell, 0), 8).unwrap(),
            }
            rig.free(std::mem::replace(&mut cell, next)).unwrap();
        }
        gate.open();
        throws(77, read_as_stranger(rig, cell));
    });
}

#[test]
fn a_fault_outlives_its_stream_and_does_not_pass_to_the_next_user_of_its_lane_or_memory() {
    in_all_settings(&[], |rig| {
        let (cell, zero, ended) = (rig.cell(0), rig.cell(0), rig.stream());
        rig.risk(ended, cell, zero, 77);
        rig.finish(ended);
        throws(77, rig.sync_all(rig.stream()));
        let next = rig.stream();
        throws(77, rig.try_read(next, cell));
        rig.free(cell).unwrap();
        let fresh = rig.memory(next, 8).0;
        rig.step(next, fresh, zero, 1, 5);
        assert_eq!(read_as_stranger(rig, fresh), Ok(5));
    });
}

#[test]
fn memory_is_sound_again_once_all_of_it_is_replaced() {
    in_all_settings(&[], |rig| {
        let (sound, stream) = (rig.cell(6), rig.stream());
        let overwrite = |cell: MemoryId| [u64::from(cell) | OVERWRITES, sound.into(), 1, 0];
        let replacements: [&dyn Fn(MemoryId) -> Result; 4] = [
            &|cell| rig.write(stream, cell, 6),
            &|cell| rig.fill(stream, (cell, 0), &6u64.to_ne_bytes(), 1),
            &|cell| rig.copy(stream, (cell, 0), (sound, 0), 8),
            &|cell| rig.call(stream, rig.step, overwrite(cell)),
        ];
        for (replace, kind) in replacements
            .iter()
            .flat_map(|it| [(it, MemoryKind::Device), (it, MemoryKind::Host)])
        {
            let cell = rig.cell_of(kind, 0);
            rig.risk(stream, cell, cell, 77);
            rig.fill(stream, (cell, 0), &[0], 4).unwrap();
            rig.step(stream, cell, sound, 1, 0);
            throws(77, read_as_stranger(rig, cell));
            replace(cell).unwrap();
            assert_eq!(read_as_stranger(rig, cell), Ok(6));
        }
    });
}

#[test]
fn a_graphs_step_spoils_only_what_follows_from_it_at_each_replay() {
    in_all_settings(&[], |rig| {
        for kind in [StreamKind::InOrder, StreamKind::Queue] {
            let ([input, failed, derived, apart], stream) =
                ([0; 4].map(|it| rig.cell(it)), rig.stream_of(kind));
            rig.begin_capture(stream).unwrap();
            rig.risk(stream, failed, input, 77);
            rig.risk(stream, derived, failed, 0);
            rig.risk(stream, apart, input, 0);
            let graph = rig.end_capture(stream).unwrap();
            for _ in 0..3 {
                rig.replay(stream, graph).unwrap();
                assert_eq!(rig.read(stream, apart), 1);
                throws(77, rig.try_read(stream, derived));
                rig.sync(stream).unwrap();
            }
        }
    });
}

#[test]
fn a_launch_with_raw_pointers_spoils_all_memory_whose_address_is_out() {
    in_all_settings(&[], |rig| {
        let (cell, private, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        let mut raw = RISK;
        raw[..2].fill(Parameter::Pointer(0));
        let address = rig.device_pointer(stream, cell).unwrap();
        rig.call(stream, rig.kernel(c"risk", &raw), [address.0, 0, 1, 1, 77])
            .unwrap();
        throws(77, rig.try_read(stream, cell));
        assert_eq!(read_as_stranger(rig, private), Ok(0));
        throws(77, rig.device_pointer(rig.stream(), cell));
    });
}

#[test]
fn a_synchronisation_after_taking_a_pointer_throws_what_has_spoiled_its_memory() {
    with_defaults(&[], |rig| {
        let (cell, failing, sender) = (rig.cell(0), rig.stream(), rig.stream());
        let gate = rig.gate(failing);
        rig.risk(failing, cell, cell, 77);
        rig.device_pointer(sender, cell).unwrap();
        gate.open();
        throws(77, rig.sync(sender));
        rig.sync(sender).unwrap();
    });
}

#[test]
fn an_old_fault_passes_through_the_pointers_that_a_launch_is_given_and_no_others() {
    with_defaults(&[], |rig| {
        let ([spoiled, derived, sound, apart], stream) =
            ([0; 4].map(|it| rig.cell(it)), rig.stream());
        let raw = rig.kernel(
            c"step",
            &[
                Parameter::Pointer(0),
                Parameter::Pointer(8),
                STEP[2],
                STEP[3],
            ],
        );
        rig.risk(stream, spoiled, spoiled, 77);
        throws(77, rig.sync(stream));
        for cells in [[derived, spoiled], [apart, sound]] {
            let [to, from] = cells.map(|cell| rig.device_pointer(stream, cell).unwrap().0);
            rig.call(stream, raw, [to, from, 1, 1]).unwrap();
        }
        rig.sync(stream).unwrap();
        throws(77, read_as_stranger(rig, derived));
        assert_eq!(read_as_stranger(rig, apart), Ok(1));
    });
}

#[test]
fn one_throw_covers_a_loop_of_faults_and_the_faults_that_its_garbage_caused() {
    in_all_settings(&[], |rig| {
        let (input, cell, derived, stream) = (rig.cell(0), rig.cell(0), rig.cell(0), rig.stream());
        (0..100).for_each(|_| rig.risk(stream, cell, input, 1));
        rig.risk(stream, derived, cell, 2);
        throws(1, rig.try_read(stream, derived));
        assert_eq!([cell, derived].map(|cell| rig.read(stream, cell)), [1, 2]);
        rig.sync(stream).unwrap();
        rig.risk(stream, cell, input, 1);
        throws(1, rig.try_read(stream, cell));
    });
}

#[test]
fn a_fault_is_not_lost_among_many_that_spoil_the_same_memory() {
    with_defaults(&[], |rig| {
        let (sound, total, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        for round in 0..40 {
            let part = rig.cell(0);
            rig.risk(stream, part, sound, 77);
            if round != 1 {
                throws(77, rig.try_read(stream, part));
            }
            rig.step(stream, total, part, 1, 0);
        }
        throws(77, rig.try_read(stream, total));
        assert_eq!(rig.read(stream, total), 1);
    });
}

#[test]
fn a_launch_that_can_fail_allocates_nothing() {
    with_defaults(&[NULL_DEVICE], |rig| {
        let (from, to, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        let launches = || (0..5000).for_each(|_| rig.risk(stream, to, from, 0));
        launches();
        assert_eq!(allocations(launches), 0);
    });
}

#[test]
fn a_shutdown_gives_the_faults_that_nobody_was_thrown() {
    isolated(&[], || {
        let rig = Rig::with(|_| {});
        let ([own, ended], cells) = (
            [(); 2].map(|()| rig.stream()),
            [0; 4].map(|it| rig.cell(it)),
        );
        for (cell, (stream, site)) in
            cells
                .into_iter()
                .zip([(own, 1), (own, 2), (own, 2), (ended, 3)])
        {
            rig.risk(stream, cell, cell, site);
        }
        rig.destroy_stream(ended).unwrap();
        throws(1, read_as_stranger(&rig, cells[0]));
        assert!(rig.shutdown(Duration::from_secs(60)));
        let unthrown: Vec<_> = std::iter::from_fn(|| rig.take_unthrown()).collect();
        assert_eq!(unthrown.len(), 2);
        assert!(
            [2, 3]
                .iter()
                .all(|&site| unthrown.contains(&Error::KernelFault(site)))
        );
    });
}
