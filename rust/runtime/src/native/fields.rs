//! What Level Zero says of a device, under Level Zero's own names, for programs that ask by them.

use std::collections::BTreeMap;

use level_zero_sys::*;

/// The numbers in each field, by a name such as `compute.maxGroupSizeX`.
pub type Fields = BTreeMap<&'static str, Vec<u64>>;

/// Pairs each named field with its value in each of the structures.
macro_rules! scalars {
    ($prefix:literal in $structures:expr => $($field:ident)*) => {
        [$((
            concat!($prefix, ".", stringify!($field)),
            $structures.iter().map(|it| u64::from(it.$field)).collect(),
        )),*]
    };
}

pub fn fields(
    driver: &ze_driver_properties_t,
    device: &ze_device_properties_t,
    compute: &ze_device_compute_properties_t,
    module: &ze_device_module_properties_t,
    memories: &[ze_device_memory_properties_t],
) -> Fields {
    let bytes = |id: [u8; 16]| id.map(u64::from).to_vec();
    let sub_groups = (compute.subGroupSizes.iter()).take(compute.numSubGroupSizes as usize);
    let mut fields = Fields::from([
        ("driver.uuid", bytes(driver.uuid.id)),
        ("device.type", vec![device.r#type.into()]),
        ("device.uuid", bytes(device.uuid.id)),
        (
            "compute.subGroupSizes",
            sub_groups.map(|&size| size.into()).collect(),
        ),
        (
            "module.nativeKernelSupported",
            bytes(module.nativeKernelSupported.id),
        ),
    ]);
    fields.extend(scalars!("driver" in [driver] => driverVersion));
    fields.extend(scalars!("device" in [device] =>
        vendorId deviceId flags subdeviceId coreClockRate maxMemAllocSize maxHardwareContexts
        maxCommandQueuePriority numThreadsPerEU physicalEUSimdWidth numEUsPerSubslice
        numSubslicesPerSlice numSlices timerResolution timestampValidBits kernelTimestampValidBits
    ));
    fields.extend(scalars!("compute" in [compute] =>
        maxTotalGroupSize maxGroupSizeX maxGroupSizeY maxGroupSizeZ maxGroupCountX maxGroupCountY
        maxGroupCountZ maxSharedLocalMemory
    ));
    fields.extend(scalars!("module" in [module] =>
        spirvVersionSupported flags fp16flags fp32flags fp64flags maxArgumentsSize printfBufferSize
    ));
    fields.extend(scalars!("memory" in memories => maxClockRate maxBusWidth totalSize));
    fields
}
