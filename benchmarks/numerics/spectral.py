"""The step of spectral.jl in CuPy. Prints its least seconds, and the norm of the modes after 20 steps."""

import time

import cupy as cp

N, DT, VISCOSITY = 128, 4e-3, 2e-3

# The axes are the other way round, so that memory is laid out as in Julia.
kx = cp.arange(N // 2 + 1, dtype=cp.float32)[None, :]
ky = cp.fft.fftfreq(N, 1 / N).astype(cp.float32)[:, None]
squares = kx**2 + ky**2
inverse = cp.where(squares > 0, 1 / cp.maximum(squares, 1), 0)
tables = (ky * inverse, -kx * inverse, kx + 0 * ky, ky + 0 * kx)
factors = [(1j * table).astype(cp.complex64) for table in tables]
keep = (DT * (cp.maximum(kx, abs(ky)) < N / 3)).astype(cp.float32)
decay = cp.exp(-VISCOSITY * DT * squares).astype(cp.float32)


def step(modes):
    u, v, wx, wy = (cp.fft.irfft2(factor * modes, (N, N)) for factor in factors)
    return decay * (modes - keep * cp.fft.rfft2(u * wx + v * wy))


def run(steps):
    x = cp.arange(N, dtype=cp.float32) * (2 * cp.pi / N)
    modes = cp.fft.rfft2(cp.cos(x)[None, :] + cp.cos(2 * x)[:, None])
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for _ in range(steps):
        modes = step(modes)
    cp.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) / steps, float(cp.linalg.norm(modes))


print(min(run(200)[0] for _ in range(5)), run(20)[1])
