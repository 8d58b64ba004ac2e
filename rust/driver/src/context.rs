//! Contexts. One owns its allocations, and outlives everything that was made in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::RwLock;

use crate::device::Device;
use crate::memory::{Allocation, unallocated};
use crate::order::Pinned;
use crate::refusal::{Result, require};
use crate::table::{Kind, Table, Verdict};

pub static CONTEXTS: Table<Arc<Context>> = Table::new(Kind::Context);

#[derive(Default)]
pub struct Context {
    /// By the address of the first byte.
    allocations: RwLock<BTreeMap<usize, Arc<Allocation>>>,
}

impl Context {
    pub fn get(handle: ze_context_handle_t) -> Result<Arc<Self>> {
        Ok(CONTEXTS.lock(handle.0)?.clone())
    }

    /// Refuses while anything made in the context is left.
    pub fn check_empty(self: &Arc<Self>) -> Result<()> {
        let (objects, allocations) = (Arc::strong_count(self) - 1, self.allocations.read().len());
        require!(
            objects + allocations == 0,
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the context still has {allocations} allocations, and {objects} lists, queues, modules or event pools"
        );
        Ok(())
    }

    pub fn add(&self, allocation: Allocation) {
        self.allocations
            .write()
            .insert(allocation.base, Arc::new(allocation));
    }

    /// The allocation that holds an address.
    pub fn find(&self, address: usize) -> Option<Arc<Allocation>> {
        self.find_or_end(address)
            .filter(|allocation| allocation.contains(address))
    }

    /// The allocation that holds an address, or else ends at it, as an empty view may.
    pub fn find_or_end(&self, address: usize) -> Option<Arc<Allocation>> {
        let allocations = self.allocations.read();
        let (base, allocation) = allocations.range(..=address).next_back()?;
        (address - base <= allocation.bytes).then(|| allocation.clone())
    }

    pub fn free(&self, address: usize) -> Result<()> {
        let allocation = self.find(address).ok_or_else(|| unallocated(address))?;
        require!(
            address == allocation.base,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "{address:#x} is interior to the allocation at {:#x}, all of which a GPU's driver would free",
            allocation.base
        );
        let verdict = Verdict::new(allocation.usage.retire("allocation", Pinned::UntilRun))?;
        self.allocations.write().remove(&address);
        verdict.dispose(allocation.release());
        Ok(())
    }
}

/// The context and device that a list, queue or module belongs to.
#[derive(Clone)]
pub struct Home {
    pub context: Arc<Context>,
    pub device: &'static Device,
}

impl Home {
    pub fn new(context: ze_context_handle_t, device: ze_device_handle_t) -> Result<Self> {
        Ok(Self {
            context: Context::get(context)?,
            device: Device::get(device)?,
        })
    }

    /// Refuses a `noun` from another context or device.
    #[inline]
    pub fn admit(&self, other: &Self, noun: &str) -> Result<()> {
        require!(
            Arc::ptr_eq(&self.context, &other.context) && std::ptr::eq(self.device, other.device),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the {noun} belongs to another context or device"
        );
        Ok(())
    }
}
