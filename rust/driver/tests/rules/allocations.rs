//! Launching allocates nothing once it is warm.

use oneapi_testkit::{CountingAllocator, WITHOUT_LOADER, allocations, isolated_each};

use crate::NULL;
use crate::session::*;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn a_warm_cycle_of_launches_batches_and_events_allocates_nothing() {
    isolated_each(&[&[NULL, WITHOUT_LOADER], &[WITHOUT_LOADER]], || {
        // Linked rather than loaded, so that it uses this allocator.
        let z = &Session::of_api(ze_portable::entry_points()).opened();
        let (arrays, kernel) = ([z.array(&[0]), z.array(&[0])], z.kernel("affine"));
        let (stream, batch, [done]) = (z.immediate(), z.regular(), z.events());
        let cycle = || {
            for (list, x) in [stream, batch]
                .into_iter()
                .flat_map(|list| arrays.map(|x| (list, x)))
            {
                z.ok(z.launch(list, z.affine(kernel, x, 1, 1)));
            }
            z.ok(ze!(z, zeCommandListClose(batch)));
            z.ok(z.append_list(stream, batch, done));
            while z.query(done) == ZE_RESULT_NOT_READY {
                std::thread::yield_now();
            }
            z.ok(ze!(z, zeEventHostReset(done)));
            z.ok(ze!(z, zeCommandListReset(batch)));
        };
        // A card makes a graph for the batch only once enough launches have paid for it.
        let on_card = std::env::var("ONEAPI_DEVICE").is_ok_and(|device| device == "cuda");
        let warming = if on_card { 1000 } else { 1 };
        (0..warming).for_each(|_| cycle());
        assert_eq!(allocations(|| (0..warming + 100).for_each(|_| cycle())), 0);
    });
}
