/* The C ABI of oneAPIRs. docs/c-abi.md explains its conventions.
 *
 * Generated from rust/capi by cbindgen. To refresh it, run
 *   UPDATE_HEADER=1 cargo test -p oneapi-capi --test header
 */

#ifndef ONEAPIRS_H
#define ONEAPIRS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Passes `size` bytes at `offset`.
#define ONEAPI_PARAMETER_VALUE 0

// Passes the device address at `offset`.
#define ONEAPI_PARAMETER_POINTER 1

// Passes nothing, but uses the `oneapi_memory_t` at `offset`, unless that is 0.
#define ONEAPI_PARAMETER_USES 2

// Uses the `oneapi_memory_t` at `offset`, and passes its address.
#define ONEAPI_PARAMETER_MEMORY 3

// Passes the address of the launch's 64-bit fault word. A kernel fails by storing a non-zero site.
#define ONEAPI_PARAMETER_FAULT 4

// Passes the address of the stream's print buffer: bytes claimed and capacity as two `uint32_t`,
// then the records.
#define ONEAPI_PARAMETER_OUTPUT 5

// Passes a `uint64_t` that differs for each launch.
#define ONEAPI_PARAMETER_SEED 6

// Passes local memory, of as many bytes as the `uint64_t` at `offset`.
#define ONEAPI_PARAMETER_LOCAL 7

// Passes nothing, but says that the kernel uses atomic operations on the `oneapi_memory_t` at
// `offset`, which another parameter uses. Some devices then refuse host memory there.
#define ONEAPI_PARAMETER_ATOMICS 8

// Added to `ONEAPI_PARAMETER_USES` or `_MEMORY`: the kernel does not change that memory. Launches
// that only read do not wait for one another, and spoil nothing there if they fail.
#define ONEAPI_PARAMETER_READ_ONLY 256

// Added to `ONEAPI_PARAMETER_USES` or `_MEMORY`: the kernel does not read that memory, so its other
// results do not depend on it.
#define ONEAPI_PARAMETER_WRITE_ONLY 512

// Added to the handle, in an argument block, of a `ONEAPI_PARAMETER_WRITE_ONLY` parameter: this
// launch writes every byte of the allocation, and so makes spoiled memory sound again.
#define ONEAPI_MEMORY_OVERWRITTEN 9223372036854775808ull

// The call reads and changes an argument.
#define ONEAPI_ACCESS_UPDATE 0

// It only reads it.
#define ONEAPI_ACCESS_READ 1

// It changes some of it, and reads nothing.
#define ONEAPI_ACCESS_WRITE 2

// It replaces all of it, and reads nothing.
#define ONEAPI_ACCESS_OVERWRITE 3

// Memory that only the device can touch.
#define ONEAPI_MEMORY_DEVICE 0

// Memory that migrates to whichever of the host and the device touches it.
#define ONEAPI_MEMORY_SHARED 1

// Pinned host memory, which the device can reach.
#define ONEAPI_MEMORY_HOST 2

// A complex transform with a negative exponent. No transform is normalised.
#define ONEAPI_FOURIER_FORWARD 0

// A complex transform with a positive exponent.
#define ONEAPI_FOURIER_BACKWARD 1

// From real numbers to the first `length / 2 + 1` frequencies of the first transformed dimension.
#define ONEAPI_FOURIER_FROM_REAL 2

// The reverse of that. It may destroy its input.
#define ONEAPI_FOURIER_TO_REAL 3

// A stream on which each operation runs after the one before.
#define ONEAPI_STREAM_IN_ORDER 0

// A stream on which only the memory that operations share orders them.
#define ONEAPI_STREAM_UNORDERED 1

// An in-order stream on a native command queue, which never batches.
#define ONEAPI_STREAM_QUEUE 2

// The usual priority.
#define ONEAPI_PRIORITY_NORMAL 0

// A priority that yields to other streams.
#define ONEAPI_PRIORITY_LOW 1

// A priority that goes ahead of other streams.
#define ONEAPI_PRIORITY_HIGH 2

// Makes a synchronisation wait also for the work given to `oneapi_stream_leave` on its device.
#define ONEAPI_SYNCHRONIZE_LEFTOVERS 1

// Why a call did not go through.
enum oneapi_status_t
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There is no error.
  ONEAPI_SUCCESS = 0,
  // Wait for `oneapi_error_point`, then call again.
  ONEAPI_WOULD_BLOCK = 1,
  // Run a quick garbage collection, if there is a collector, then call again.
  ONEAPI_COLLECT_QUICK = 2,
  // Run a full garbage collection, if there is a collector, then call again.
  ONEAPI_COLLECT_FULL = 3,
  // An argument is out of range, or does not go with the others.
  ONEAPI_INVALID_ARGUMENT = 4,
  // A handle is null, stale or of another kind.
  ONEAPI_INVALID_HANDLE = 5,
  // Kernel code could not be compiled or built.
  ONEAPI_BUILD_FAILED = 6,
  // The call makes no sense in the state that the stream or the runtime is in.
  ONEAPI_INVALID_STATE = 7,
  // The device cannot do this.
  ONEAPI_UNSUPPORTED = 8,
  // No device could be started, or a setting is wrong.
  ONEAPI_NO_DEVICE = 9,
  // A bug in this library.
  ONEAPI_INTERNAL = 10,
  // Nothing that could be freed made room.
  ONEAPI_OUT_OF_MEMORY = 11,
  // A call of the driver failed.
  ONEAPI_DRIVER_FAILED = 12,
  // Work may not have reached the device. Its stream fails until it is synchronised.
  ONEAPI_SUBMISSION_FAILED = 13,
  // A kernel stored `oneapi_error_site` in its fault word.
  ONEAPI_KERNEL_FAULT = 14,
  // The device is gone for the rest of the process.
  ONEAPI_DEVICE_LOST = 15,
  // A call of another library failed.
  ONEAPI_LIBRARY_FAILED = 16,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum oneapi_status_t oneapi_status_t;
#else
typedef uint32_t oneapi_status_t;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a failing call returns. Free it with `oneapi_error_free`.
typedef struct oneapi_error_t oneapi_error_t;

// What a device is and can do.
typedef struct {
  // Its name, ending in a NUL.
  char name[256];
  // Bytes of device memory.
  uint64_t memory;
  // Nanoseconds in one tick of a time stamp.
  uint64_t tick_ns;
  // How many low bits of a time stamp count.
  uint32_t timestamp_bits;
  // The PCI vendor.
  uint32_t vendor;
  // The driver's Level Zero version, as major and minor.
  uint32_t api_version[2];
  // The driver's own version.
  uint32_t driver_version;
  // The most items in a group.
  uint32_t max_items;
  // The most items along each dimension of a group.
  uint32_t max_items_per_dim[3];
  // The most groups along each dimension of a launch.
  uint32_t max_groups[3];
  // Bytes of local memory for a group.
  uint32_t local_memory;
  // How many groups can run side by side, at least.
  uint32_t compute_units;
  // The widest sub-group.
  uint32_t sub_group_size;
  // Whether it is a CPU.
  bool is_cpu;
  // Whether kernels may use 16-bit floats.
  bool float16;
  // Whether kernels may use 64-bit floats.
  bool float64;
  // Whether its driver can batch launches.
  bool batching;
  // How many 32-bit floats one instruction works on.
  uint32_t simd_width;
} oneapi_device_info_t;

// How a device's memory stands, in bytes.
typedef struct {
  // What live allocations occupy.
  uint64_t used;
  // What the runtime holds of the driver.
  uint64_t reserved;
  // The most that it will hold.
  uint64_t limit;
} oneapi_memory_usage_t;

// A place in a device's work, to wait for. It needs no freeing, and never goes stale.
typedef struct {
  // The device.
  uint32_t device;
  // One of its in-order lanes.
  uint32_t lane;
  // An operation of that lane.
  uint64_t number;
} oneapi_point_t;

// Names a stream.
typedef uint64_t oneapi_stream_t;

// Names a graph.
typedef uint64_t oneapi_graph_t;

// Names a built module.
typedef uint64_t oneapi_module_t;

// One step from a launch's argument block to a kernel's arguments.
typedef struct {
  // An `ONEAPI_PARAMETER_`.
  uint32_t kind;
  // Bytes into the block.
  uint32_t offset;
  // The size of a value. Other kinds ignore it.
  uint32_t size;
} oneapi_parameter_t;

// Names a kernel.
typedef uint64_t oneapi_kernel_t;

// What a kernel needs of a launch.
typedef struct {
  // The most items in one of its groups.
  uint32_t max_items;
  // Bytes of local memory that it declares.
  uint32_t local_memory;
  // Bytes of scratch memory that each hardware thread needs.
  uint32_t spill;
} oneapi_kernel_info_t;

// A count along each dimension.
typedef struct {
  // The dimension that varies fastest.
  uint64_t x;
  // The second.
  uint64_t y;
  // The third.
  uint64_t z;
} oneapi_extent_t;

// The driver's handles behind a stream. Exactly one of `list` and `queue` is not null.
typedef struct {
  // A `ze_driver_handle_t`.
  void *driver;
  // A `ze_device_handle_t`.
  void *device;
  // A `ze_context_handle_t`.
  void *context;
  // An immediate `ze_command_list_handle_t`.
  void *list;
  // A `ze_command_queue_handle_t`.
  void *queue;
} oneapi_native_t;

// Calls a library, and returns null or a message that says why it failed. It gets a copy of the
// call's data, aligned to 16 bytes, and the address of each argument and then of the workspace.
//
// On Intel's driver it must put its work on the list or queue in `native`, and on an NVIDIA card on
// `cuda_stream`. If both are null, it computes on the host before it returns. It may run on any thread,
// and must not call this library.
typedef const char *(*oneapi_routine_t)(const void *data,
                                        const uint64_t *addresses,
                                        const oneapi_native_t *native,
                                        void *cuda_stream);

// Names an allocation.
typedef uint64_t oneapi_memory_t;

// A stretch of an allocation that a library's call uses.
typedef struct {
  // The allocation.
  oneapi_memory_t memory;
  // Where the stretch starts in it.
  uint64_t offset;
  // Its length in bytes.
  uint64_t size;
  // An `ONEAPI_ACCESS_` code.
  uint32_t access;
} oneapi_argument_t;

// Where a call of several steps has got to. Zero it before the first try and pass it to each
// retry. A call that ends, well or badly, zeroes it again; one that is given up leaves it to
// `oneapi_progress_abandon`.
typedef struct {
  // The runtime's own notes.
  uint64_t opaque[2];
} oneapi_progress_t;

// A column-major matrix, or a batch of them. A vector is one column.
typedef struct {
  // The allocation.
  oneapi_memory_t memory;
  // Where the matrix starts in it, in bytes.
  uint64_t offset;
  // The elements from one column to the next.
  int64_t leading;
  // The elements from one matrix to the next, or 0 for an input that the whole batch shares.
  int64_t stride;
} oneapi_matrix_t;

// The arguments of a routine of BLAS or LAPACK. docs/c-abi.md lists those of each routine.
typedef struct {
  // `m`, `n` and `k`. Each is positive, even if the routine has no use for it.
  int64_t sizes[3];
  // How many products there are, or 1.
  int64_t batch;
  // The real and imaginary parts of a product's factor.
  double alpha[2];
  // Those of the old result's factor.
  double beta[2];
  // The routine's operands. Any further ones are ignored.
  oneapi_matrix_t operands[5];
  // The routine's option letters, and then zeros.
  uint8_t options[4];
  // `s`, `d`, `c` or `z` as in BLAS, or `h` for a product of Float16s.
  uint8_t element;
} oneapi_dense_t;

// A Fourier transform of a column-major array whose dimensions are `inner`, `lengths` and `outer`.
typedef struct {
  // The transformed dimensions, each at least 2, and then zeros. They are those of the real side.
  uint64_t lengths[3];
  // How many arrays are interleaved. It is 1 unless the transform is complex and has one dimension.
  uint64_t inner;
  // How many arrays follow one another.
  uint64_t outer;
  // An `ONEAPI_FOURIER_` code.
  uint32_t kind;
  // Whether the numbers have 64 bits, rather than 32.
  bool is_double;
  // Whether the output will be the input, which only a complex transform allows.
  bool in_place;
} oneapi_transform_t;

// Names the plan of a Fourier transform.
typedef uint64_t oneapi_plan_t;

// The settings in force.
typedef struct {
  // How long a recorded launch may lie unsubmitted, or 0 for no limit.
  uint64_t batch_timeout_us;
  // `ONEAPI_EVENT_REUSE`.
  uint32_t event_reuse;
  // Whether launches are batched where they can be.
  bool batching;
  // Whether allocations come from the pool.
  bool pool;
  // `ONEAPI_SYNC_EACH_SUBMISSION`.
  bool sync_each_submission;
  // `ONEAPI_SCRATCH_HEDGE`.
  bool scratch_hedge;
} oneapi_settings_t;

// Counts over all devices.
typedef struct {
  // Kernels launched.
  uint64_t launches;
  // Appends to an immediate list or a queue.
  uint64_t submissions;
  // Slabs and blocks asked of the driver for the program's allocations.
  uint64_t driver_allocations;
  // Bytes of those that are held now.
  uint64_t reserved_bytes;
  // Bytes of those that live allocations occupy.
  uint64_t used_bytes;
  // Distinct kernels with unfinished launches, summed over streams.
  uint64_t retained_kernels;
  // Native events alive.
  uint64_t native_events;
  // Immediate lists and queues alive.
  uint64_t native_lists;
  // Modules made.
  uint64_t compilations;
  // Those of them that came from the disk cache.
  uint64_t cache_hits;
  // Allocations made.
  uint64_t allocations;
  // Bytes that those have added up to.
  uint64_t allocated_bytes;
} oneapi_stats_t;

// Names an event.
typedef uint64_t oneapi_event_t;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// How many devices there are. With none, the error says why.
oneapi_error_t *oneapi_device_count(uint32_t *count);

// What a device is and can do. `size` is `sizeof *info`.
oneapi_error_t *oneapi_device_info(uint32_t device, oneapi_device_info_t *info, size_t size);

// The numbers in a field of Level Zero's properties of a device. `name` is `driver.`, `device.`,
// `compute.`, `module.` or `memory.`, and then the field's name. An array has a number for each
// element, and a `memory.` field one for each memory. `values` lives as long as the process.
oneapi_error_t *oneapi_device_field(uint32_t device,
                                    const char *name,
                                    const uint64_t **values,
                                    size_t *count);

// How a device's memory stands. `size` is `sizeof *usage`.
oneapi_error_t *oneapi_device_memory_usage(uint32_t device,
                                           oneapi_memory_usage_t *usage,
                                           size_t size);

// Returns every slab that is empty and idle to the driver.
oneapi_error_t *oneapi_device_trim(uint32_t device);

// Trims once no freed memory is under unfinished work. May answer that it would block.
oneapi_error_t *oneapi_device_reclaim(uint32_t device);

// Takes the oldest print buffer that a wait has collected from a device's kernels. `records` is
// null if there is none, and is otherwise the caller's to `free`.
oneapi_error_t *oneapi_device_take_output(uint32_t device, void **records, size_t *size);

// The error's kind; for null, success.
oneapi_status_t oneapi_error_status(const oneapi_error_t *error);

// The error's message, which lives as long as the error.
const char *oneapi_error_message(const oneapi_error_t *error);

// What a call that would block must wait for.
oneapi_point_t oneapi_error_point(const oneapi_error_t *error);

// What a failing kernel stored in its fault word.
uint64_t oneapi_error_site(const oneapi_error_t *error);

// Frees an error. Null is allowed.
void oneapi_error_free(oneapi_error_t *error);

// Submits a stream's work, then records its launches, copies, fills and calls instead of running them. A
// stream that waits for an event of the capture joins it.
oneapi_error_t *oneapi_capture_begin(oneapi_stream_t stream);

// Ends the capture that a stream began, for it and for all that joined.
oneapi_error_t *oneapi_capture_end(oneapi_stream_t stream, oneapi_graph_t *graph);

// Whether a stream's operations go into a capture.
oneapi_error_t *oneapi_capture_is_active(oneapi_stream_t stream, bool *active);

// Runs a graph on a stream of its device, as one operation. May answer that it would block.
oneapi_error_t *oneapi_graph_replay(oneapi_stream_t stream, oneapi_graph_t graph);

// Lets go of a graph, and of the kernels and memory that only it kept alive.
oneapi_error_t *oneapi_graph_destroy(oneapi_graph_t graph);

// Builds SPIR-V for a device, or loads the result of an earlier build from the disk cache.
oneapi_error_t *oneapi_module_create(uint32_t device,
                                     const void *spirv,
                                     size_t size,
                                     oneapi_module_t *module);

// Lets go of a module. Its kernels keep working.
oneapi_error_t *oneapi_module_destroy(oneapi_module_t module);

// Makes a kernel of a module's entry point. `indirect` must be set if it reaches memory other than
// through its pointer arguments.
oneapi_error_t *oneapi_kernel_create(oneapi_module_t module,
                                     const char *name,
                                     const oneapi_parameter_t *parameters,
                                     size_t count,
                                     bool indirect,
                                     oneapi_kernel_t *kernel);

// What a kernel needs of a launch. `size` is `sizeof *info`.
oneapi_error_t *oneapi_kernel_info(oneapi_kernel_t kernel, oneapi_kernel_info_t *info, size_t size);

// Lets go of a kernel. Launches and graphs keep what they need.
oneapi_error_t *oneapi_kernel_destroy(oneapi_kernel_t kernel);

// Launches `groups` of `items`, with the arguments that the kernel's parameters pick from `block`,
// after the uses of their memory that it conflicts with. With null `groups`, `items` is the range to
// cover, the runtime chooses groups that suit the device, and the kernel must ignore the surplus.
// A zero count runs nothing. May answer that it would block.
oneapi_error_t *oneapi_kernel_launch(oneapi_stream_t stream,
                                     oneapi_kernel_t kernel,
                                     const oneapi_extent_t *groups,
                                     const oneapi_extent_t *items,
                                     const void *block,
                                     size_t size);

// Puts a call of another library on a stream. It is ordered, captured and profiled as a launch is,
// and if it fails, what it writes is spoiled with `ONEAPI_LIBRARY_FAILED`. Its `workspace` is so many
// bytes from the pool. May ask for a collection, or answer that it would block.
oneapi_error_t *oneapi_stream_call(oneapi_stream_t stream,
                                   const char *name,
                                   oneapi_routine_t routine,
                                   const void *data,
                                   size_t size,
                                   const oneapi_argument_t *arguments,
                                   size_t count,
                                   uint64_t workspace,
                                   oneapi_progress_t *progress);

// Allocates an `ONEAPI_MEMORY_` kind on a stream's device. Any stream may use it, this one most
// cheaply. `address` may be null. May ask for a collection, or answer that it would block.
oneapi_error_t *oneapi_memory_allocate(oneapi_stream_t stream,
                                       uint32_t kind,
                                       uint64_t size,
                                       uint64_t alignment,
                                       oneapi_memory_t *memory,
                                       uint64_t *address,
                                       oneapi_progress_t *progress);

// Manages memory that somebody else allocated in the device's context, and will free.
oneapi_error_t *oneapi_memory_wrap(uint32_t device,
                                   uint32_t kind,
                                   uint64_t address,
                                   uint64_t size,
                                   oneapi_memory_t *memory);

// Frees an allocation. It never waits, and work that uses the memory keeps it alive.
oneapi_error_t *oneapi_memory_free(oneapi_memory_t memory);

// Gives the host's pointer to shared or host memory, and answers that it would block while any work
// uses the memory. It fails once for each failure that has spoiled the memory. `stream` is the
// caller's own, or 0; it says who has been told of a failure, and catches access during a capture.
oneapi_error_t *oneapi_memory_host_pointer(oneapi_stream_t stream,
                                           oneapi_memory_t memory,
                                           void **pointer);

// As `oneapi_memory_host_pointer`, for a host that only reads. It does not wait for work that only
// reads too.
oneapi_error_t *oneapi_memory_host_read_pointer(oneapi_stream_t stream,
                                                oneapi_memory_t memory,
                                                const void **pointer);

// Gives an allocation's address for work on `stream` that the runtime will not see using it. The
// stream takes ownership. When the memory is freed, it is kept until every stream has passed what
// it had recorded by then.
oneapi_error_t *oneapi_memory_device_pointer(oneapi_stream_t stream,
                                             oneapi_memory_t memory,
                                             uint64_t *address);

// Copies between ranges that do not overlap. It only reads `from`.
oneapi_error_t *oneapi_memory_copy(oneapi_stream_t stream,
                                   oneapi_memory_t to,
                                   uint64_t to_offset,
                                   oneapi_memory_t from,
                                   uint64_t from_offset,
                                   uint64_t size);

// Writes a pattern `count` times. If the device cannot fill with that pattern, by its length or its
// alignment, the status is `ONEAPI_UNSUPPORTED`: use a kernel for it.
oneapi_error_t *oneapi_memory_fill(oneapi_stream_t stream,
                                   oneapi_memory_t to,
                                   uint64_t offset,
                                   const void *pattern,
                                   size_t pattern_size,
                                   uint64_t count);

// Copies from the program's memory, in stream order. On success `data` is free again.
oneapi_error_t *oneapi_memory_upload(oneapi_stream_t stream,
                                     oneapi_memory_t to,
                                     uint64_t offset,
                                     const void *data,
                                     size_t size,
                                     oneapi_progress_t *progress);

// Copies to the program's memory. On success the data is there. It fails once, for each `stream`,
// with each failure that has spoiled the memory.
oneapi_error_t *oneapi_memory_download(oneapi_stream_t stream,
                                       void *data,
                                       oneapi_memory_t from,
                                       uint64_t offset,
                                       size_t size,
                                       oneapi_progress_t *progress);

// Stores the device's clock, in ticks, as an aligned `uint64_t` once earlier work is done.
oneapi_error_t *oneapi_memory_timestamp(oneapi_stream_t stream,
                                        oneapi_memory_t to,
                                        uint64_t offset);

// Notes that an allocation's address may reach work that the runtime will not see using it, as
// `oneapi_memory_device_pointer` does, but leaves its owner alone.
oneapi_error_t *oneapi_memory_escape(oneapi_memory_t memory);

// Notes that the data in an allocation has moved or changed its length, as when a vector grows. A
// graph that has recorded the allocation is refused from then on.
oneapi_error_t *oneapi_memory_rearrange(oneapi_memory_t memory);

// Puts a routine such as `gemm` on a stream. May ask for a collection, or answer that it would block.
oneapi_error_t *oneapi_dense_solve(oneapi_stream_t stream,
                                   const char *routine,
                                   const oneapi_dense_t *problem,
                                   oneapi_progress_t *progress);

// Plans a Fourier transform on a device. Asking for a recent one again is cheap.
oneapi_error_t *oneapi_plan_create(uint32_t device,
                                   const oneapi_transform_t *transform,
                                   oneapi_plan_t *plan);

// Puts a planned transform on a stream. Both offsets are multiples of a complex number's size. May ask
// for a collection, or answer that it would block.
oneapi_error_t *oneapi_plan_execute(oneapi_stream_t stream,
                                    oneapi_plan_t plan,
                                    oneapi_memory_t to,
                                    uint64_t to_offset,
                                    oneapi_memory_t from,
                                    uint64_t from_offset,
                                    oneapi_progress_t *progress);

// Lets go of a plan. Unfinished work and graphs keep what they need.
oneapi_error_t *oneapi_plan_destroy(oneapi_plan_t plan);

// The library's version, as a static string such as `0.1.0`.
const char *oneapi_version(void);

// Why devices that a user might expect were passed over, one reason a line, as a static string.
oneapi_error_t *oneapi_notes(const char **notes);

// Finishes all work and gives everything back to the driver. Later calls fail, except for
// `oneapi_device_take_output` and `oneapi_take_unreported`. Other threads may be inside any call,
// which ends first. If one of those or a device is still busy after the timeout, nothing is freed,
// and the result is false; a later shutdown goes on from there.
bool oneapi_shutdown(uint64_t timeout_ns);

// As `oneapi_shutdown`, for a process that a signal is ending. It frees nothing, and returns soon
// after the timeout even if the signal struck this thread inside another call.
bool oneapi_interrupt(uint64_t timeout_ns);

// After a shutdown, the next failure that no call had reported, or null when there is none left. A
// lost device is always among them. A program should show these, and fail.
oneapi_error_t *oneapi_take_unreported(void);

// The settings in force. `size` is `sizeof *settings`.
oneapi_error_t *oneapi_settings(oneapi_settings_t *settings, size_t size);

// Turns batching on or off for later launches.
oneapi_error_t *oneapi_set_batching(bool on);

// Turns the pool on or off for later allocations.
oneapi_error_t *oneapi_set_pool(bool on);

// The counts as of now. `size` is `sizeof *stats`.
oneapi_error_t *oneapi_stats(oneapi_stats_t *stats, size_t size);

// Starts to time each operation on a device, and to note submissions and waits. May answer that it
// would block.
oneapi_error_t *oneapi_profile_begin(uint32_t device);

// Ends a profile, and answers that it would block until the work that it timed is done. `table`
// gets text for people, and `trace` JSON in Chrome's trace format. Either may be null; what they
// get is the caller's to `free`.
oneapi_error_t *oneapi_profile_end(uint32_t device, char **table, char **trace);

// Makes a stream, of an `ONEAPI_STREAM_` kind and an `ONEAPI_PRIORITY_`. May answer that it would
// block, while very many destroyed streams are still at work.
oneapi_error_t *oneapi_stream_create(uint32_t device,
                                     uint32_t kind,
                                     uint32_t priority,
                                     oneapi_stream_t *stream);

// Lets go of a stream. Its work is submitted and runs to its end.
oneapi_error_t *oneapi_stream_destroy(oneapi_stream_t stream);

// Submits the launches that a stream has recorded.
oneapi_error_t *oneapi_stream_flush(oneapi_stream_t stream);

// Answers that it would block until the work that the stream had at the first try is done. Then the
// stream works again, and the call reports its oldest refused submission or kernel's fault that the
// caller has not been told of. `flags` is 0 or `ONEAPI_SYNCHRONIZE_LEFTOVERS`.
oneapi_error_t *oneapi_stream_synchronize(oneapi_stream_t stream,
                                          uint32_t flags,
                                          oneapi_progress_t *progress);

// As `oneapi_stream_synchronize`, for a caller whose own stream is another: `caller`, through which
// it may then read what a reported failure has spoiled.
oneapi_error_t *oneapi_stream_synchronize_as(oneapi_stream_t caller,
                                             oneapi_stream_t stream,
                                             uint32_t flags,
                                             oneapi_progress_t *progress);

// A number that stands for a stream's latest operation, for `oneapi_stream_leave`.
oneapi_error_t *oneapi_stream_position(oneapi_stream_t stream, uint64_t *position);

// Declares a stream's work up to a position, or with `UINT64_MAX` all of it, to be left behind by
// a task that has finished.
oneapi_error_t *oneapi_stream_leave(oneapi_stream_t stream, uint64_t position);

// Makes the `ONEAPI_PARAMETER_SEED` arguments of a stream's later launches follow from `seed`.
oneapi_error_t *oneapi_stream_seed(oneapi_stream_t stream, uint64_t seed);

// Lends a stream's native handles until `oneapi_stream_give_back`. What is appended to them comes
// after all that the stream has recorded, and before all that follows. Meanwhile the stream takes
// only `oneapi_memory_device_pointer`. May answer that it would block.
oneapi_error_t *oneapi_stream_borrow(oneapi_stream_t stream, oneapi_native_t *native);

// Ends a loan of a stream's native handles.
oneapi_error_t *oneapi_stream_give_back(oneapi_stream_t stream);

// Submits a stream's work, and makes an event that stands for all of it.
oneapi_error_t *oneapi_stream_record_event(oneapi_stream_t stream, oneapi_event_t *event);

// Makes a stream's later work come after an event; the device waits, and the host goes on. May
// answer that it would block, as for an event of another device.
oneapi_error_t *oneapi_stream_wait_event(oneapi_stream_t stream, oneapi_event_t event);

// Answers that it would block until an event's work is done. Then it reports a failure of that work,
// once, unless the stream's own synchronisation has done so.
oneapi_error_t *oneapi_event_synchronize(oneapi_event_t event);

// As `oneapi_event_synchronize`, for a caller whose own stream is `caller`.
oneapi_error_t *oneapi_event_synchronize_as(oneapi_stream_t caller, oneapi_event_t event);

// Lets go of an event. Waits for it are not affected.
oneapi_error_t *oneapi_event_destroy(oneapi_event_t event);

// Lets go of whatever an unfinished call holds.
oneapi_error_t *oneapi_progress_abandon(oneapi_progress_t *progress);

// Submits the work up to a point, and blocks until it is done or the timeout ends. `done` may be
// null. Only this call and a shutdown wait for queued work; `oneapi_retry` goes through it.
oneapi_error_t *oneapi_wait(oneapi_point_t point, uint64_t timeout_ns, bool *done);

// Calls `wake(token)` once, from a thread of the runtime, when `oneapi_wait` for the point would
// return at once. No stream or memory is locked meanwhile.
oneapi_error_t *oneapi_notify(oneapi_point_t point, void (*wake)(void *token), void *token);

// For callers with plain threads and no collector: `do e = call(...); while (oneapi_retry(&e));`
//
// If `*error` asks for another try, this blocks as it asks, frees it and returns true. Otherwise
// it returns false, with the call's outcome in `*error`.
bool oneapi_retry(oneapi_error_t **error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ONEAPIRS_H */
