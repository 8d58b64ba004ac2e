//! A session's calls on the objects that it has made.

use std::ffi::c_void;
use std::ptr::null;

use super::*;

impl Session {
    pub fn set<T>(&self, kernel: Kernel, index: u32, value: T) -> ze_result_t {
        ze!(
            self,
            zeKernelSetArgumentValue(kernel, index, size_of::<T>(), (&raw const value).cast())
        )
    }

    /// Sets an array and two numbers. The `affine` kernel then computes `x = a x + b`.
    #[track_caller]
    pub fn affine(&self, kernel: Kernel, x: Array, a: u64, b: u64) -> Kernel {
        self.ok(self.set(kernel, 0, x));
        self.ok(self.set(kernel, 1, a));
        self.ok(self.set(kernel, 2, b));
        kernel
    }

    pub fn launch_with(
        &self,
        list: List,
        kernel: Kernel,
        groups: u32,
        signal: Event,
        waits: &[Event],
    ) -> ze_result_t {
        let groups = ze_group_count_t {
            groupCountX: groups,
            groupCountY: 1,
            groupCountZ: 1,
        };
        ze!(
            self,
            zeCommandListAppendLaunchKernel(
                list,
                kernel,
                &groups,
                signal,
                waits.len() as u32,
                waits.as_ptr()
            )
        )
    }

    /// Launches one group.
    pub fn launch(&self, list: List, kernel: Kernel) -> ze_result_t {
        self.launch_with(list, kernel, 1, NO_EVENT, &[])
    }

    pub fn copy(
        &self,
        list: List,
        to: *mut c_void,
        from: *const c_void,
        bytes: usize,
    ) -> ze_result_t {
        ze!(
            self,
            zeCommandListAppendMemoryCopy(list, to, from, bytes, NO_EVENT, 0, null())
        )
    }

    pub fn fill(&self, list: List, to: *mut c_void, pattern: &[u8], bytes: usize) -> ze_result_t {
        ze!(
            self,
            zeCommandListAppendMemoryFill(
                list,
                to,
                pattern.as_ptr().cast(),
                pattern.len(),
                bytes,
                NO_EVENT,
                0,
                null()
            )
        )
    }

    pub fn barrier(&self, list: List, signal: Event, waits: &[Event]) -> ze_result_t {
        ze!(
            self,
            zeCommandListAppendBarrier(list, signal, waits.len() as u32, waits.as_ptr())
        )
    }

    pub fn append_wait(&self, list: List, event: Event) -> ze_result_t {
        ze!(self, zeCommandListAppendWaitOnEvents(list, 1, &event))
    }

    pub fn append_reset(&self, list: List, event: Event) -> ze_result_t {
        ze!(self, zeCommandListAppendEventReset(list, event))
    }

    pub fn append_list(&self, immediate: List, regular: List, signal: Event) -> ze_result_t {
        ze!(
            self,
            zeCommandListImmediateAppendCommandListsExp.unwrap()(
                immediate,
                1,
                &regular,
                signal,
                0,
                null()
            )
        )
    }

    pub fn execute(&self, queue: ze_command_queue_handle_t, list: List) -> ze_result_t {
        ze!(
            self,
            zeCommandQueueExecuteCommandLists(queue, 1, &list, Default::default())
        )
    }

    #[track_caller]
    pub fn close(&self, list: List) {
        self.ok(ze!(self, zeCommandListClose(list)));
    }

    /// Holds a list at a new gate, which [`Self::open`] opens.
    #[track_caller]
    pub fn gate(&self, list: List) -> Event {
        let [gate] = self.events();
        self.ok(self.append_wait(list, gate));
        gate
    }

    #[track_caller]
    pub fn open(&self, gate: Event) {
        self.ok(ze!(self, zeEventHostSignal(gate)));
    }

    pub fn query(&self, event: Event) -> ze_result_t {
        ze!(self, zeEventQueryStatus(event))
    }

    #[track_caller]
    pub fn wait(&self, event: Event) {
        self.ok(ze!(self, zeEventHostSynchronize(event, FOR_EVER)));
    }

    /// Waits for all of an immediate list, in a way that every profile has.
    #[track_caller]
    pub fn finish(&self, list: List) {
        let [done] = self.events();
        self.ok(self.barrier(list, done, &[]));
        self.wait(done);
    }
}
