# How the generic kernels divide their work on each kind of device.
#
# A CPU runs a group on one core, neighbouring work-items in the lanes of one vector, and pays
# dearly for a barrier. A GPU wants very many work-items, with neighbours on neighbouring addresses.

struct Tuning
    "How many neighbouring elements a reduction reads at once."
    width::Int
    "The most elements that one work-item reduces in a pass, up to `DEEPEST`."
    depth::Int
    "How many work-items keep the device busy."
    items::Int
    "How many consecutive elements one work-item takes where their order matters."
    run::Int
    is_gpu::Bool
    "Whether a group may combine its items' results in local memory; see docs/intel.md."
    trees::Bool
end

cpu_tuning(dev::oneDevice) = Tuning(
    dev.info.simd_width,
    1024,
    64 * dev.compute_units,
    256,
    false,
    false,
)
function gpu_tuning(dev::oneDevice; trees::Bool = dev.is_cpu || dev.info.vendor != INTEL)
    return Tuning(256, 512, 2048 * dev.compute_units, 16, true, trees)
end

"Set this to run one kind of device's shapes on another, as the tests do."
const TUNING = ScopedValue{Union{Nothing, Tuning}}(nothing)

function tuning()::Tuning
    dev = device()
    return @something TUNING[] (dev.is_cpu ? cpu_tuning(dev) : gpu_tuning(dev))
end
