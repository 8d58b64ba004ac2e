// oneMKL behind a C interface, for ../src/onemkl.rs. It has no kernel, so any C++17 compiler builds it.
//
// oneMKL takes SYCL queues. These wrap the runtime's own context and its streams' lists, without owning
// them, so that a call's work lands on its stream. No SYCL object is destroyed at exit, because the
// runtime has destroyed that context by then.

#include <complex>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <oneapi/mkl/blas.hpp>
#include <oneapi/mkl/dft.hpp>
#include <oneapi/mkl/lapack.hpp>
#include <sycl/ext/oneapi/backend/level_zero.hpp>
#include <sycl/sycl.hpp>

namespace {

namespace mkl = oneapi::mkl;
namespace blas = mkl::blas::column_major;
namespace dft = mkl::dft;
namespace lapack = mkl::lapack;
using std::int64_t;

constexpr auto LEVEL_ZERO = sycl::backend::ext_oneapi_level_zero;
constexpr auto BORROWED = sycl::ext::oneapi::level_zero::ownership::keep;

// These are `Routine` and `Problem` of ../src/problem.rs, and `Kind` and `Transform` of rust/fourier.
enum class Routine : uint32_t { gemm, trmm, trsm, getrf, getrs, potrf, geqrf, orgqr, ormqr, gesvd, syevd };

struct Problem {
    Routine routine;
    char element;
    char options[4];
    int64_t m, n, k, batch;
    int64_t leading[5], strides[5];
    double alpha[2], beta[2];
};

enum class Kind : uint32_t { forward, backward, from_real, to_real };

struct Transform {
    Kind kind;
    bool is_double, in_place;
    int64_t lengths[3], inner, outer;
};

// With neither handle it stands for SYCL's CPU device, where a call waits for its own work.
struct Stream {
    ze_command_list_handle_t list;
    ze_command_queue_handle_t queue;

    void *key() const { return list ? static_cast<void *>(list) : queue; }
};

class Device {
  public:
    Device(sycl::device device, sycl::context context)
        : own(context, device, sycl::property::queue::in_order()) {}

    // It serves for planning, and for the CPU device's work.
    sycl::queue own;

    // The runtime keeps a list or queue for good once a library has been given it.
    sycl::queue &queue(const Stream &stream) {
        if (!stream.key()) return own;
        std::lock_guard guard(lock);
        auto known = queues.find(stream.key());
        if (known != queues.end()) return known->second;
        using Input = sycl::backend_input_t<LEVEL_ZERO, sycl::queue>;
        decltype(Input::NativeHandle) handle = stream.queue;
        if (stream.list) handle = stream.list;
        Input input(handle, own.get_device(), BORROWED, {sycl::property::queue::in_order()});
        return queues.emplace(stream.key(), sycl::make_queue<LEVEL_ZERO>(input, own.get_context())).first->second;
    }

  private:
    std::mutex lock;
    std::map<void *, sycl::queue> queues;
};

// Sees that work has reached its stream, since the runtime appends behind it at once. SYCL gathers
// commands for a command queue until somebody needs them, so there it takes a wait.
void finish(const Stream &stream, sycl::queue &queue, sycl::event work) {
    if (stream.list) sycl::get_native<LEVEL_ZERO>(work);
    else queue.wait_and_throw();
}

// Runs an entry point's body, and gives null or what it threw.
template <typename Body> const char *guarded(Body body) noexcept {
    thread_local std::string message;
    try {
        body();
        return nullptr;
    } catch (const std::exception &error) {
        message = error.what();
    } catch (...) {
        message = "oneMKL threw an unknown exception";
    }
    return message.c_str();
}

mkl::side side(char letter) { return letter == 'L' ? mkl::side::left : mkl::side::right; }
mkl::uplo uplo(char letter) { return letter == 'U' ? mkl::uplo::upper : mkl::uplo::lower; }
mkl::diag diag(char letter) { return letter == 'U' ? mkl::diag::unit : mkl::diag::nonunit; }
mkl::job job(char letter) { return letter == 'V' ? mkl::job::vec : mkl::job::novec; }

mkl::transpose trans(char letter) {
    return letter == 'N' ? mkl::transpose::nontrans : letter == 'T' ? mkl::transpose::trans : mkl::transpose::conjtrans;
}

mkl::jobsvd jobsvd(char letter) {
    return letter == 'A' ? mkl::jobsvd::vectors : letter == 'S' ? mkl::jobsvd::somevec : mkl::jobsvd::novec;
}

template <typename T> struct RealOf { using type = T; };
template <typename T> struct RealOf<std::complex<T>> { using type = T; };
template <typename T> constexpr bool IS_COMPLEX = !std::is_same_v<T, typename RealOf<T>::type>;

template <typename T> T factor(const double (&parts)[2]) {
    if constexpr (IS_COMPLEX<T>) return T(parts[0], parts[1]);
    else return T(parts[0]);
}

// Calls `action` with a value of the problem's type of element, which is not Float16.
template <typename Action> void with_element(const Problem &problem, Action action) {
    switch (problem.element) {
    case 's': return action(float());
    case 'd': return action(double());
    case 'c': return action(std::complex<float>());
    default: return action(std::complex<double>());
    }
}

bool is_blas(const Problem &problem) { return problem.routine <= Routine::trsm; }

// The environment could otherwise ask for products in less precision.
constexpr auto EXACT = mkl::blas::compute_mode::standard;

template <typename T> sycl::event product(sycl::queue &queue, const Problem &p, void *const *at) {
    auto a = static_cast<const T *>(at[0]), b = static_cast<const T *>(at[1]);
    auto c = static_cast<T *>(at[2]);
    auto ta = trans(p.options[0]), tb = trans(p.options[1]);
    T alpha = factor<T>(p.alpha), beta = factor<T>(p.beta);
    const int64_t *ld = p.leading, *step = p.strides;
    if (p.batch == 1) return blas::gemm(queue, ta, tb, p.m, p.n, p.k, alpha, a, ld[0], b, ld[1], beta, c, ld[2], EXACT);
    return blas::gemm_batch(queue, ta, tb, p.m, p.n, p.k, alpha, a, ld[0], step[0], b, ld[1], step[1], beta, c, ld[2],
                            step[2], p.batch, EXACT);
}

template <typename T> sycl::event triangular(sycl::queue &queue, const Problem &p, void *const *at) {
    const char *o = p.options;
    auto a = static_cast<const T *>(at[0]);
    auto b = static_cast<T *>(at[1]);
    int64_t lda = p.leading[0], ldb = p.leading[1];
    if (p.routine == Routine::trmm)
        return blas::trmm(queue, side(o[0]), uplo(o[1]), trans(o[2]), diag(o[3]), p.m, p.n, T(1), a, lda, b, ldb, EXACT);
    return blas::trsm(queue, side(o[0]), uplo(o[1]), trans(o[2]), diag(o[3]), p.m, p.n, T(1), a, lda, b, ldb, EXACT);
}

// Calls the real or the complex one of two routines.
#define EITHER(real, complex, ...)                                  \
    [&] {                                                           \
        if constexpr (IS_COMPLEX<T>) return lapack::complex(__VA_ARGS__); \
        else return lapack::real(__VA_ARGS__);                      \
    }()

template <typename T> int64_t scratch_length(sycl::queue &queue, const Problem &p) {
    const char *o = p.options;
    int64_t m = p.m, n = p.n, k = p.k, lda = p.leading[0], ldc = p.leading[2], ldd = p.leading[3];
    switch (p.routine) {
    case Routine::getrf: return lapack::getrf_scratchpad_size<T>(queue, m, n, lda);
    case Routine::getrs: return lapack::getrs_scratchpad_size<T>(queue, trans(o[0]), m, n, lda, ldc);
    case Routine::potrf: return lapack::potrf_scratchpad_size<T>(queue, uplo(o[0]), m, lda);
    case Routine::geqrf: return lapack::geqrf_scratchpad_size<T>(queue, m, n, lda);
    case Routine::orgqr: return EITHER(orgqr_scratchpad_size<T>, ungqr_scratchpad_size<T>, queue, m, n, k, lda);
    case Routine::ormqr:
        return EITHER(ormqr_scratchpad_size<T>, unmqr_scratchpad_size<T>, queue, side(o[0]), trans(o[1]), m, n, k, lda, ldc);
    case Routine::gesvd: return lapack::gesvd_scratchpad_size<T>(queue, jobsvd(o[0]), jobsvd(o[0]), m, n, lda, ldc, ldd);
    default: return EITHER(syevd_scratchpad_size<T>, heevd_scratchpad_size<T>, queue, job(o[0]), uplo(o[1]), m, lda);
    }
}

template <typename T>
sycl::event factorise(sycl::queue &queue, const Problem &p, void *const *at, T *work, int64_t length) {
    const char *o = p.options;
    int64_t m = p.m, n = p.n, k = p.k, lda = p.leading[0], ldc = p.leading[2], ldd = p.leading[3];
    auto operand = [at](int index) { return static_cast<T *>(at[index]); };
    T *a = operand(0), *tau = operand(1);
    auto pivots = static_cast<int64_t *>(at[1]);
    auto values = static_cast<typename RealOf<T>::type *>(at[1]);
    switch (p.routine) {
    case Routine::getrf: return lapack::getrf(queue, m, n, a, lda, pivots, work, length);
    case Routine::getrs: return lapack::getrs(queue, trans(o[0]), m, n, a, lda, pivots, operand(2), ldc, work, length);
    case Routine::potrf: return lapack::potrf(queue, uplo(o[0]), m, a, lda, work, length);
    case Routine::geqrf: return lapack::geqrf(queue, m, n, a, lda, tau, work, length);
    case Routine::orgqr: return EITHER(orgqr, ungqr, queue, m, n, k, a, lda, tau, work, length);
    case Routine::ormqr:
        return EITHER(ormqr, unmqr, queue, side(o[0]), trans(o[1]), m, n, k, a, lda, tau, operand(2), ldc, work, length);
    case Routine::gesvd:
        return lapack::gesvd(queue, jobsvd(o[0]), jobsvd(o[0]), m, n, a, lda, values, operand(2), ldc, operand(3), ldd,
                             work, length);
    default: return EITHER(syevd, heevd, queue, job(o[0]), uplo(o[1]), m, a, lda, values, work, length);
    }
}

// Where a routine's status goes, if it has one.
int32_t *status_of(const Problem &problem, void *const *at) {
    switch (problem.routine) {
    case Routine::potrf: return static_cast<int32_t *>(at[1]);
    case Routine::getrf:
    case Routine::syevd: return static_cast<int32_t *>(at[2]);
    case Routine::gesvd: return static_cast<int32_t *>(at[4]);
    default: return nullptr;
    }
}

template <typename T> void solve(sycl::queue &queue, const Problem &problem, void *const *at, T *work, int64_t length) {
    int32_t *status = status_of(problem, at), info = 0;
    try {
        factorise(queue, problem, at, work, length).wait_and_throw();
    } catch (const lapack::computation_error &error) {
        if (!status || error.info() <= 0) throw;
        info = error.info();
    }
    if (status) queue.memcpy(status, &info, sizeof info);
    queue.wait_and_throw();
}

struct Plan {
    virtual ~Plan() = default;
    virtual int64_t workspace() = 0;
    virtual void run(const Stream &stream, void *from, void *to, void *workspace) = 0;
};

// A descriptor belongs to one queue, so a plan has one for each stream that it has run on.
template <typename Real, dft::domain DOMAIN_> class PlanOf : public Plan {
    static constexpr auto PRECISION = sizeof(Real) == 8 ? dft::precision::DOUBLE : dft::precision::SINGLE;
    using Descriptor = dft::descriptor<PRECISION, DOMAIN_>;
    using Complex = std::complex<Real>;
    using Signal = std::conditional_t<DOMAIN_ == dft::domain::REAL, Real, Complex>;

    Device &device;
    Transform transform;
    int64_t batch, distance;
    std::mutex lock;
    std::map<void *, Descriptor> descriptors;

    // oneMKL is row-major, and counts the distances of a real transform in each side's own elements.
    Descriptor describe(sycl::queue &queue) const {
        std::vector<int64_t> lengths, signal, spectrum;
        int64_t signal_step = transform.inner, spectrum_step = transform.inner;
        for (int64_t length : transform.lengths) {
            if (length == 0) break;
            bool is_halved = DOMAIN_ == dft::domain::REAL && lengths.empty();
            lengths.insert(lengths.begin(), length);
            signal.insert(signal.begin(), std::exchange(signal_step, signal_step * length));
            spectrum.insert(spectrum.begin(), std::exchange(spectrum_step, spectrum_step * (is_halved ? length / 2 + 1 : length)));
        }
        // A list of strides starts with an offset.
        signal.insert(signal.begin(), 0);
        spectrum.insert(spectrum.begin(), 0);

        using Option = dft::config_param;
        using Value = dft::config_value;
        Descriptor descriptor(lengths);
        descriptor.set_value(Option::PLACEMENT, transform.in_place ? Value::INPLACE : Value::NOT_INPLACE);
        descriptor.set_value(Option::FWD_STRIDES, signal);
        descriptor.set_value(Option::BWD_STRIDES, spectrum);
        descriptor.set_value(Option::NUMBER_OF_TRANSFORMS, batch);
        descriptor.set_value(Option::FWD_DISTANCE, distance);
        descriptor.set_value(Option::BWD_DISTANCE, DOMAIN_ == dft::domain::REAL ? spectrum_step : distance);
        if (queue.get_device().is_gpu()) descriptor.set_value(Option::WORKSPACE, Value::WORKSPACE_EXTERNAL);
        descriptor.commit(queue);
        return descriptor;
    }

    Descriptor &descriptor(const Stream &stream) {
        auto known = descriptors.find(stream.key());
        if (known != descriptors.end()) return known->second;
        return descriptors.emplace(stream.key(), describe(device.queue(stream))).first->second;
    }

  public:
    PlanOf(Device &device, const Transform &transform, int64_t batch, int64_t distance)
        : device(device), transform(transform), batch(batch), distance(distance) {}

    // This also builds the kernels, which the descriptors of the streams then find built.
    int64_t workspace() override {
        int64_t bytes = 0;
        Descriptor &own = descriptor(Stream{});
        if (device.own.get_device().is_gpu()) own.get_value(dft::config_param::WORKSPACE_BYTES, &bytes);
        return bytes;
    }

    void run(const Stream &stream, void *from, void *to, void *workspace) override {
        std::lock_guard guard(lock);
        Descriptor &plan = descriptor(stream);
        if (workspace) plan.set_workspace(static_cast<Real *>(workspace));
        bool is_forward = transform.kind == Kind::forward || transform.kind == Kind::from_real;
        sycl::event work;
        if (transform.in_place && is_forward) work = dft::compute_forward(plan, static_cast<Signal *>(to));
        else if (transform.in_place) work = dft::compute_backward(plan, static_cast<Signal *>(to));
        else if (is_forward) work = dft::compute_forward(plan, static_cast<Signal *>(from), static_cast<Complex *>(to));
        else work = dft::compute_backward(plan, static_cast<Complex *>(from), static_cast<Signal *>(to));
        finish(stream, device.queue(stream), work);
    }
};

template <typename Real> Plan *new_plan(Device &device, const Transform &transform, int64_t batch, int64_t distance) {
    if (transform.kind >= Kind::from_real) return new PlanOf<Real, dft::domain::REAL>(device, transform, batch, distance);
    return new PlanOf<Real, dft::domain::COMPLEX>(device, transform, batch, distance);
}

} // namespace

extern "C" {

// With no context, it opens SYCL's CPU device.
const char *onemkl_open(ze_device_handle_t handle, ze_context_handle_t context, void **opened) {
    return guarded([&] {
        sycl::device device = context ? sycl::make_device<LEVEL_ZERO>(handle) : sycl::device(sycl::cpu_selector_v);
        *opened = new Device(device, context ? sycl::make_context<LEVEL_ZERO>({context, {device}, BORROWED}) : sycl::context(device));
    });
}

const char *onemkl_workspace(void *device, const Problem *problem, size_t *bytes) {
    return guarded([&] {
        *bytes = 0;
        if (is_blas(*problem)) return;
        with_element(*problem, [&](auto element) {
            *bytes = sizeof element * scratch_length<decltype(element)>(static_cast<Device *>(device)->own, *problem);
        });
    });
}

const char *onemkl_solve(void *device, const Stream *stream, const Problem *problem, void *const *at, void *workspace,
                         size_t bytes) {
    return guarded([&] {
        sycl::queue &queue = static_cast<Device *>(device)->queue(*stream);
        if (problem->element == 'h') return finish(*stream, queue, product<sycl::half>(queue, *problem, at));
        with_element(*problem, [&](auto element) {
            using T = decltype(element);
            if (problem->routine == Routine::gemm) finish(*stream, queue, product<T>(queue, *problem, at));
            else if (is_blas(*problem)) finish(*stream, queue, triangular<T>(queue, *problem, at));
            else solve(queue, *problem, at, static_cast<T *>(workspace), bytes / sizeof(T));
        });
    });
}

const char *onemkl_plan(void *device, const Transform *transform, size_t batch, size_t distance, void **made, size_t *bytes) {
    return guarded([&] {
        auto make = transform->is_double ? new_plan<double> : new_plan<float>;
        std::unique_ptr<Plan> plan(make(*static_cast<Device *>(device), *transform, batch, distance));
        *bytes = plan->workspace();
        *made = plan.release();
    });
}

const char *onemkl_transform(void *plan, const Stream *stream, void *from, void *to, void *workspace) {
    return guarded([&] { static_cast<Plan *>(plan)->run(*stream, from, to, workspace); });
}

const char *onemkl_destroy(void *plan) {
    return guarded([&] { delete static_cast<Plan *>(plan); });
}
}
