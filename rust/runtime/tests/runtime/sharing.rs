//! Streams that only read an allocation share it, and whoever changes or frees it waits for them all.

use oneapi_runtime::*;

use crate::rig::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];

/// A stream that is held before it copies `input` to a cell of its own.
struct HeldReader {
    gate: Gate,
    output: MemoryId,
}

fn held_readers(rig: &Rig, input: MemoryId) -> [HeldReader; 3] {
    std::array::from_fn(|index| {
        let (output, stream) = (rig.cell(0), rig.stream());
        let gate = rig.gate(stream);
        match index {
            0 => rig.step(stream, output, input, 1, 0),
            1 => rig.copy(stream, (output, 0), (input, 0), 8).unwrap(),
            _ => {
                rig.begin_capture(stream).unwrap();
                rig.step(stream, output, input, 1, 0);
                let graph = rig.end_capture(stream).unwrap();
                rig.replay(stream, graph).unwrap();
                rig.destroy_graph(graph).unwrap();
            }
        }
        HeldReader { gate, output }
    })
}

#[test]
fn neither_a_reader_nor_the_host_waits_for_other_readers() {
    in_all_settings(&[], |rig| {
        for kind in KINDS {
            let (input, output, stream) = (rig.cell_of(kind, 7), rig.cell(0), rig.stream());
            let _held = held_readers(rig, input);
            rig.step(stream, output, input, 2, 0);
            assert_eq!([output, input].map(|cell| rig.read(stream, cell)), [14, 7]);
        }
    });
}

#[test]
fn the_host_reads_past_a_reader_on_its_own_stream() {
    in_all_settings(&[], |rig| {
        let (input, output, stream) = (rig.cell(0), rig.cell(0), rig.stream());
        rig.add(stream, input, 3);
        rig.gate(stream);
        rig.step(stream, output, input, 1, 0);
        assert_eq!(rig.read(stream, input), 3);
    });
}

#[test]
fn every_reader_comes_after_the_writer() {
    in_all_settings(&[], |rig| {
        let (input, writer) = (rig.cell(0), rig.stream());
        let gate = rig.gate(writer);
        rig.add(writer, input, 2);
        let readers = [(); 3].map(|()| (rig.cell(0), rig.stream()));
        for (output, stream) in readers {
            rig.step(stream, output, input, 1, 0);
            assert!(rig.is_stream_held(stream));
        }
        gate.open();
        assert_eq!(
            readers.map(|(output, stream)| rig.read(stream, output)),
            [2; 3]
        );
    });
}

#[test]
fn a_writer_waits_for_every_reader() {
    in_all_settings(&[], |rig| {
        for (kind, last) in KINDS.into_iter().zip(0..) {
            let (input, writer) = (rig.cell_of(kind, 7), rig.stream());
            let readers = held_readers(rig, input);
            rig.write(writer, input, 8).unwrap();
            (1..3).for_each(|turn| readers[(last + turn) % 3].gate.open());
            assert!(rig.is_stream_held(writer));
            readers[last].gate.open();
            assert_eq!(rig.read(writer, input), 8);
            assert_eq!(
                readers.map(|reader| rig.read(writer, reader.output)),
                [7; 3]
            );
        }
    });
}

#[test]
fn the_host_may_write_only_when_the_readers_are_done() {
    in_all_settings(&[], |rig| {
        let input = rig.cell_of(MemoryKind::Shared, 7);
        for reader in held_readers(rig, input) {
            rig.host_access(None, input, Access::Read).unwrap();
            assert!(rig.is_held(|_| rig.host_access(None, input, Access::Update)));
            reader.gate.open();
        }
        rig.block_on(|_| rig.host_access(None, input, Access::Update))
            .unwrap();
    });
}

#[test]
fn freed_memory_is_reused_only_when_all_its_readers_are_done() {
    in_all_settings(&[], |rig| {
        let stream = rig.stream();
        let (input, address) = rig.memory(stream, 4 << 20);
        rig.write(stream, input, 7).unwrap();
        let readers = held_readers(rig, input);
        rig.free(input).unwrap();
        for reader in readers.iter().rev() {
            let (other, elsewhere) = rig.memory(stream, 4 << 20);
            assert_ne!(elsewhere, address);
            rig.free(other).unwrap();
            rig.trim(0).unwrap();
            assert!(rig.stats().reserved_bytes >= 4 << 20);
            reader.gate.open();
            assert_eq!(rig.read(stream, reader.output), 7);
        }
        rig.block_on(|_| rig.reclaim(0)).unwrap();
        assert!(rig.stats().reserved_bytes < 4 << 20);
    });
}
