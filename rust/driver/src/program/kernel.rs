//! A kernel handle: an entry point, with the group size and arguments of its next launch.

use std::ffi::CStr;
use std::sync::Arc;

use level_zero_sys::*;
use oneapi_engines::{self as engine, Batch, Command, KernelProperties, KernelRef, Launch};

use super::Module;
use super::arguments::Arguments;
use crate::device::spills_by_name;
use crate::list::{List, Stamp};
use crate::order::{Action, Events, Operation, Usage};
use crate::refusal::{Result, refuse, require};
use crate::table::{Kind, Table};

pub static KERNELS: Table<Kernel> = Table::new(Kind::Kernel);

/// A group of this size keeps a GPU busy and a CPU's vector loop long.
const SUGGESTED_ITEMS: u32 = 256;

pub struct Kernel {
    engine: Box<dyn engine::Kernel>,
    module: Arc<Module>,
    arguments: Arguments,
    items: [u32; 3],
    max_groups: [u32; 3],
    needs_indirect_access: bool,
    has_indirect_access: bool,
    pub required_items: Option<[u32; 3]>,
    pub properties: KernelProperties,
    /// Bytes that each hardware thread is said to spill.
    pub spill: u32,
    pub usage: Usage,
}

impl Kernel {
    pub fn new(module: Arc<Module>, name: &CStr) -> Result<Self> {
        let Some(entry) = module
            .interface
            .entries
            .iter()
            .find(|entry| *entry.name == *name)
        else {
            refuse!(
                ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
                "the module has no kernel {name:?}"
            );
        };
        let name = name.to_string_lossy();
        let engine = module.program.kernel(&name, &entry.parameters)?;
        let mut properties = engine.properties();
        properties.max_items = properties
            .max_items
            .min(module.home.device.properties.max_items);
        properties.sub_group_size = properties
            .sub_group_size
            .clamp(1, properties.max_items.max(1));
        Ok(Self {
            engine,
            arguments: Arguments::new(entry),
            items: entry.required_items.unwrap_or([1; 3]),
            max_groups: module.home.device.properties.max_groups,
            needs_indirect_access: entry.indirect,
            has_indirect_access: false,
            required_items: entry.required_items,
            properties,
            spill: named_spill(&name).unwrap_or(0),
            usage: Usage::new(),
            module,
        })
    }

    pub fn argument_count(&self) -> usize {
        self.arguments.count()
    }

    /// See [`Arguments::set`].
    #[inline]
    pub fn set_argument(&mut self, index: usize, bytes: usize, value: Option<&[u8]>) -> Result<()> {
        self.arguments.set(&self.module, index, bytes, value)
    }

    pub fn set_indirect_access(&mut self, flags: ze_kernel_indirect_access_flags_t) -> Result<()> {
        const ALL: u32 = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
        require!(
            flags & !ALL == 0,
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{flags:#x} are not indirect-access flags"
        );
        self.has_indirect_access = flags != 0;
        self.arguments.checked_for = Stamp::default();
        Ok(())
    }

    pub fn set_items(&mut self, items: [u32; 3]) -> Result<()> {
        let limits = self.module.home.device.properties.max_items_per_dim;
        require!(
            within(items, limits) && volume(items) <= self.properties.max_items.into(),
            ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
            "a group of {items:?} is empty, or beyond {limits:?} or this kernel's {} items",
            self.properties.max_items
        );
        if let Some(required) = self.required_items {
            require!(
                items == required,
                ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
                "the kernel requires a group of {required:?}, not {items:?}"
            );
        }
        self.items = items;
        self.arguments.checked_for = Stamp::default();
        Ok(())
    }

    /// A group size that divides the global size.
    pub fn suggest_items(&self, global: [u32; 3]) -> Result<[u32; 3]> {
        require!(
            !global.contains(&0),
            ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
            "the global size {global:?} is empty"
        );
        let limits = self.module.home.device.properties.max_items_per_dim;
        let mut room = self.properties.max_items.min(SUGGESTED_ITEMS);
        let divisors = std::array::from_fn(|dim| {
            let items = (1..=room.min(limits[dim]))
                .rfind(|&items| global[dim].is_multiple_of(items))
                .unwrap_or(1);
            room /= items;
            items
        });
        Ok(self.required_items.unwrap_or(divisors))
    }

    /// Appends a launch, which captures the group size and the arguments.
    #[inline(always)]
    pub fn launch(&mut self, list: &mut List, groups: [u32; 3], events: Events) -> Result<()> {
        require!(
            within(groups, self.max_groups),
            ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
            "{:?} groups are none, or beyond {:?}",
            { groups },
            self.max_groups
        );
        if events.is_empty()
            && let List::Regular(list) = list
            && list.repeat(
                self.arguments.checked_for,
                self.command(groups),
                self.arguments.block(),
            )
        {
            return Ok(());
        }
        self.check_and_launch(list, groups, events)
    }

    #[inline(always)]
    fn command(&self, groups: [u32; 3]) -> Launch {
        Launch {
            // SAFETY: a list that takes the command has a pin on the kernel, which keeps it
            // until the command has ended or is gone.
            kernel: unsafe { KernelRef::new(&*self.engine) },
            groups,
            items: self.items,
            block_start: 0,
            block_bytes: self.arguments.block().len(),
        }
    }

    #[inline(never)]
    fn check_and_launch(
        &mut self,
        list: &mut List,
        groups: [u32; 3],
        events: Events,
    ) -> Result<()> {
        list.home().admit(&self.module.home, "kernel")?;
        self.check()?;
        let commands = &[Command::Launch(self.command(groups))];
        let action = Action::Run(Batch {
            commands,
            arguments: self.arguments.block(),
        });
        list.append(Operation { action, events }, self.spill, |track| {
            track.pin(&self.usage);
            self.arguments.pin(track);
        })?;
        self.arguments.stamp(list.stamp());
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let device = &self.module.home.device.properties;
        let local = self.arguments.check()? + u64::from(self.properties.local_memory);
        require!(
            local <= device.local_memory.into(),
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "a group needs {local} bytes of local memory, and the device has {}",
            device.local_memory
        );
        require!(
            self.has_indirect_access || !self.needs_indirect_access,
            ZE_RESULT_ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE,
            "the kernel reaches memory through an address that is no pointer argument, so it needs the indirect-access flags"
        );
        Ok(())
    }
}

fn within(shape: [u32; 3], limits: [u32; 3]) -> bool {
    (0..3).all(|dim| shape[dim].wrapping_sub(1) < limits[dim])
}

fn volume(shape: [u32; 3]) -> u64 {
    shape
        .into_iter()
        .map(u64::from)
        .fold(1, u64::saturating_mul)
}

/// No engine has a GPU's scratch memory, so a test asks for it with the profile `spilling` and a
/// name such as `spills_4096`.
fn named_spill(name: &str) -> Option<u32> {
    let (_, rest) = name.split_once("spills_").filter(|_| spills_by_name())?;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
