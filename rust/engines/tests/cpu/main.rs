//! The CPU engine's queues and threads. What kernels compute is tested with the translator.
//!
//! A race is tested by holding a queue in a kernel that waits for the host.

mod rig;

use std::alloc::{GlobalAlloc, Layout, System};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use oneapi_engines::{Command, Pattern};
use rig::*;

#[test]
fn launches_of_any_size_run_in_order_along_waits_between_many_queues() {
    on_cpu(|rig| {
        let random = |seed: (u64, u64), below: u64| {
            (BuildHasherDefault::<DefaultHasher>::new().hash_one(seed) % below) as usize
        };
        // There are more queues than runners.
        let mut queues = [(); 20].map(|()| rig.queue());
        let (x, mut model) = (zeros(1 << 16), vec![0_u64; 1 << 16]);
        let (marker, mut current) = (rig.device.marker(false).unwrap(), 0);
        for step in 0..3000 {
            if random((step, 0), 3) == 0 {
                queues[current].mark(&*marker).unwrap();
                current = random((step, 1), 20);
                queues[current].wait(&*marker).unwrap();
            }
            let most_groups = [2, 2, 16, 1024][random((step, 2), 4)];
            let shape = [
                1 + random((step, 3), most_groups),
                1 + random((step, 4), 64),
            ];
            launch(
                &mut *queues[current],
                &*rig.triple,
                shape.map(|n| n as u32),
                x,
                step,
            );
            for word in &mut model[..shape[0] * shape[1]] {
                *word = word.wrapping_mul(3).wrapping_add(step);
            }
            if random((step, 5), 50) == 0 {
                rig.finish(&mut *queues[current]);
            }
        }
        rig.finish(&mut *queues[current]);
        assert!(values(x) == model);
    });
}

#[test]
fn queues_overlap_and_a_wait_for_a_running_kernel_times_out() {
    on_cpu(|rig| {
        let (arrivals, mut queues) = (zeros(1), [(); 4].map(|()| rig.queue()));
        for queue in &mut queues[..3] {
            launch(&mut **queue, &*rig.meet, [1, 1], arrivals, 4);
        }
        let first = rig.mark(&mut *queues[0]);
        assert!(!first.wait(Duration::ZERO).unwrap());
        assert!(!first.wait(Duration::from_millis(2)).unwrap());
        launch(&mut *queues[3], &*rig.meet, [1, 1], arrivals, 4);
        queues.iter_mut().for_each(|queue| rig.finish(&mut **queue));
    });
}

#[test]
fn a_long_launch_has_a_group_running_on_every_core_at_once() {
    on_cpu(|rig| {
        let (cores, mut queue) = (rig.device.properties().compute_units, rig.queue());
        launch(&mut *queue, &*rig.meet, [cores, 1], zeros(1), cores.into());
        rig.finish(&mut *queue);
    });
}

#[test]
fn a_brief_launch_is_done_at_once_unless_work_comes_before_it() {
    on_cpu(|rig| {
        let (x, mut queue) = (zeros(1), rig.queue());
        launch(&mut *queue, &*rig.triple, [1, 1], x, 1);
        assert_eq!(values(x), [1]);
        let gate = rig.hold(&mut *queue);
        launch(&mut *queue, &*rig.triple, [1, 1], x, 1);
        assert_eq!(values(x), [1]);
        gate.open();
        rig.finish(&mut *queue);
        assert_eq!(values(x), [4]);
    });
}

#[test]
fn a_wait_keeps_to_the_place_that_its_marker_had() {
    on_cpu(|rig| {
        let (x, [mut held, mut follower, mut other]) = (zeros(1), [(); 3].map(|()| rig.queue()));
        let gate = rig.hold(&mut *held);
        let marker = rig.mark(&mut *held);
        follower.wait(&*marker).unwrap();
        launch(&mut *follower, &*rig.triple, [1, 1], x, 1);
        other.mark(&*marker).unwrap();
        assert!(marker.wait(Duration::ZERO).unwrap());
        let (time, followed) = (marker.time().unwrap(), rig.mark(&mut *follower));
        assert!(!followed.wait(Duration::from_millis(2)).unwrap());
        gate.open();
        assert!(followed.wait(PATIENCE).unwrap());
        assert_eq!((values(x), marker.time().unwrap()), (vec![1], time));
    });
}

#[test]
fn large_fills_and_copies_touch_exactly_their_range() {
    on_cpu(|rig| {
        const WORDS: usize = 300_006;
        let ([x, y], mut queue) = ([(); 2].map(|()| zeros(WORDS + 4)), rig.queue());
        let pattern = Pattern::new([1_u64, 2].map(u64::to_ne_bytes).as_flattened()).unwrap();
        let (destination, bytes) = (address(&x[2..]), 8 * WORDS);
        run(
            &mut *queue,
            Command::Fill {
                destination,
                bytes,
                pattern,
            },
        );
        launch(&mut *queue, &*rig.triple, [1, 1], &x[WORDS / 2..], 7);
        let copy = Command::Copy {
            destination: address(&y[1..]),
            source: destination,
            bytes,
            pageable_destination: false,
            pageable_source: false,
        };
        run(&mut *queue, copy);
        rig.finish(&mut *queue);
        let mut filled = [1, 2].repeat(WORDS / 2);
        filled[WORDS / 2 - 2] = 3 * filled[WORDS / 2 - 2] + 7;
        assert!(values(x) == [&[0; 2][..], &filled, &[0; 2]].concat());
        assert!(values(y) == [&[0][..], &filled, &[0; 3]].concat());
    });
}

/// Whether `holds` becomes true.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > PATIENCE / 4 {
            return false;
        }
    }
    true
}

#[test]
fn with_no_work_every_thread_sleeps_for_good() {
    // For each of the engine's threads, its state and how often it has given up its core.
    let threads = || -> Vec<String> {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let statuses =
            tasks.map(|task| std::fs::read_to_string(task.path().join("status")).unwrap());
        let tells = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
        let ours = statuses.filter(|status| status.starts_with("Name:\tze-cpu"));
        ours.map(|status| status.lines().filter(tells).collect())
            .collect()
    };
    on_cpu(|rig| {
        let mut queue = rig.queue();
        launch(&mut *queue, &*rig.triple, [1024, 1024], zeros(1 << 20), 1);
        rig.finish(&mut *queue);
        assert!(eventually(|| {
            let before = threads();
            std::thread::sleep(Duration::from_millis(200));
            let is_asleep = |thread: &String| thread.contains("sleeping");
            !before.is_empty() && before.iter().all(is_asleep) && threads() == before
        }));
    });
}

/// Counts the allocations of all threads.
struct Counting(AtomicU64);

// SAFETY: every call is passed on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicU64::new(0));

#[test]
fn once_the_queues_have_grown_no_thread_allocates() {
    on_cpu(|rig| {
        let (x, [mut first, mut second]) = (zeros(1 << 16), [(); 2].map(|()| rig.queue()));
        let [middle, end] = [false, true].map(|timed| rig.device.marker(timed).unwrap());
        let mut cycle = || {
            launch(&mut *first, &*rig.triple, [64, 1024], x, 1);
            first.mark(&*middle).unwrap();
            second.wait(&*middle).unwrap();
            launch(&mut *second, &*rig.triple, [1, 8], x, 1);
            launch(&mut *second, &*rig.meet, [2, 1], x, 0);
            second.mark(&*end).unwrap();
            assert!(end.wait(PATIENCE).unwrap());
        };
        assert!(eventually(|| {
            let before = ALLOCATOR.0.load(Relaxed);
            (0..200).for_each(|_| cycle());
            ALLOCATOR.0.load(Relaxed) == before
        }));
    });
}
