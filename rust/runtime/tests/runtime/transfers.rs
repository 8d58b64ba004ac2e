//! Copies, fills and time stamps.

use oneapi_runtime::*;

use crate::rig::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];

fn download(rig: &Rig, stream: StreamId, from: (MemoryId, u64), bytes: usize) -> Vec<u8> {
    let mut data = vec![0xee; bytes];
    rig.block_on(|progress| rig.download(stream, &mut data, from, progress))
        .unwrap();
    data
}

#[test]
fn data_of_any_size_passes_through_every_kind_of_memory() {
    with_defaults(&[], |rig| {
        let stream = rig.stream();
        let all: Vec<u8> = (0..=250).cycle().take((35 << 20) + 3).collect();
        for (kind, size) in KINDS
            .into_iter()
            .flat_map(|kind| [0, 1, 4099, all.len()].map(|n| (kind, n)))
        {
            let (data, bytes) = (&all[..size], size as u64);
            let (first, _) = rig.try_memory(stream, kind, bytes + 5).unwrap();
            let (second, _) = rig.memory(stream, bytes + 2);
            rig.block_on(|progress| rig.upload(stream, (first, 5), data, progress))
                .unwrap();
            rig.copy(stream, (second, 2), (first, 5), bytes).unwrap();
            assert!(download(rig, stream, (second, 2), size) == data);
            assert!(download(rig, stream, (first, 5), size) == data);
        }
    });
}

#[test]
fn an_upload_takes_its_place_in_the_stream_and_frees_its_source_at_once() {
    in_all_settings(&[], |rig| {
        for kind in KINDS {
            let (cell, copy, stream) = (rig.cell_of(kind, 1), rig.cell(0), rig.stream());
            let gate = rig.gate(stream);
            rig.step(stream, copy, cell, 1, 0);
            rig.write(stream, cell, 2).unwrap();
            rig.write(stream, cell, 3).unwrap();
            gate.open();
            assert_eq!([copy, cell].map(|cell| rig.read(stream, cell)), [1, 3]);
        }
    });
}

#[test]
fn uploads_behind_a_gate_pin_a_bounded_amount_of_memory() {
    with_defaults(&[NULL_DEVICE], |rig| {
        let (stream, data) = (rig.stream(), vec![0; 4 << 20]);
        let (memory, _) = rig.memory(stream, 4 << 20);
        rig.gate(stream);
        let upload = |_: &u32| {
            rig.upload(stream, (memory, 0), &data, &mut Progress::default())
                .is_ok()
        };
        assert_eq!((0..100).take_while(upload).count(), 16);
    });
}

#[test]
fn a_fill_writes_its_range_and_no_more() {
    in_all_settings(&[], |rig| {
        let (cell, stream) = (rig.cell(0), rig.stream());
        rig.fill(stream, (cell, 0), &258i16.to_le_bytes(), 3)
            .unwrap();
        assert_eq!(
            download(rig, stream, (cell, 0), 8),
            [2, 1, 2, 1, 2, 1, 0, 0]
        );
        rig.fill(stream, (cell, 1), &[9; 3], 2).unwrap();
        assert_eq!(
            download(rig, stream, (cell, 0), 8),
            [2, 9, 9, 9, 9, 9, 9, 0]
        );
        for (offset, pattern) in [(0, &[1, 2, 3][..]), (1, &[1, 2])] {
            let refused = rig.fill(stream, (cell, offset), pattern, 2);
            assert!(matches!(refused, Err(Error::Unsupported(_))));
        }
    });
}

#[test]
fn time_stamps_follow_the_order_of_the_stream() {
    with_defaults(&[], |rig| {
        let (stamps, cell, stream) = ([rig.cell(0), rig.cell(0)], rig.cell(0), rig.stream());
        for stamp in stamps {
            rig.add(stream, cell, 40);
            rig.timestamp(stream, (stamp, 0)).unwrap();
        }
        let [first, second] = stamps.map(|stamp| rig.read(stream, stamp));
        assert!(0 < first && first < second);
    });
}

#[test]
fn wrapped_memory_is_ordered_but_not_freed() {
    in_all_settings(&[], |rig| {
        let stream = rig.stream();
        let (owner, address) = rig.memory(stream, 16);
        let wrapped = rig.wrap(0, MemoryKind::Device, address, 8).unwrap();
        rig.step(stream, wrapped, wrapped, 0, 5);
        assert_eq!(rig.read(stream, wrapped), 5);
        rig.free(wrapped).unwrap();
        assert_eq!(rig.read(stream, owner), 5);
        fails_with(rig.wrap(0, MemoryKind::Host, address, 8), "not inside");
        fails_with(
            rig.wrap(0, MemoryKind::Device, address, 1 << 30),
            "not inside",
        );
    });
}
