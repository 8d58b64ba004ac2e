//! The opaque handles. Each is its own type, and may cross threads: it is only a name.

use std::ffi::c_void;

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub *mut c_void);

        impl $name {
            pub const NULL: Self = Self(std::ptr::null_mut());

            pub fn is_null(self) -> bool {
                self.0.is_null()
            }
        }

        // SAFETY: only the driver looks behind a handle, in calls that are themselves unsafe.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}

handles! {
    ze_driver_handle_t
    ze_device_handle_t
    ze_context_handle_t
    ze_command_queue_handle_t
    ze_command_list_handle_t
    ze_fence_handle_t
    ze_event_pool_handle_t
    ze_event_handle_t
    ze_module_handle_t
    ze_module_build_log_handle_t
    ze_kernel_handle_t
}
