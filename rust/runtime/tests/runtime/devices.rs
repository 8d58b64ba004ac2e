//! Two devices, as the null engine has.

use oneapi_runtime::*;

use crate::rig::*;

#[test]
fn what_belongs_to_one_device_is_refused_on_another_but_events_cross() {
    with_defaults(&[NULL_DEVICE], |rig| {
        assert_eq!(rig.device_count(), 2);
        let near = rig.stream();
        let far = rig
            .create_stream(1, StreamKind::InOrder, Priority::Normal)
            .unwrap();
        let (here, there) = (rig.cell(0), rig.memory(far, 8).0);
        fails_with(
            rig.try_step(near, here, there, 1, 1),
            "memory of device 1 cannot be used on device 0",
        );
        fails_with(
            rig.try_step(far, there, there, 1, 1),
            "was built for device 0",
        );
        fails_with(
            rig.copy(far, (there, 0), (here, 0), 8),
            "cannot be used on device 1",
        );
        rig.begin_capture(near).unwrap();
        fails_with(
            rig.wait_event(far, rig.record_event(near).unwrap()),
            "another device",
        );
        fails_with(
            rig.replay(far, rig.end_capture(near).unwrap()),
            "captured on device 0",
        );
        assert_eq!(rig.stats().launches, 0);

        let gate = rig.gate(near);
        let event = rig.record_event(near).unwrap();
        assert!(rig.is_held(|_| rig.wait_event(far, event)));
        gate.open();
        rig.block_on(|_| rig.wait_event(far, event)).unwrap();
    });
}
