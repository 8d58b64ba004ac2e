# The examples, as whole runs, in which every launch depends on those before it.

using Random: Xoshiro
using oneAPIRs

const Heat = Corpus.load_example("heat")
const Gradients = Corpus.load_example("conjugate_gradients")
const NBody = Corpus.load_example("nbody")

function export_examples(folder::String)
    record(program, name) = Corpus.record_sequence(program, folder, "example-$name")
    record(() -> Heat.diffuse!(oneArray(Heat.plate(256)), 200), "heat")

    # Smaller than the example's problem, whose 10 MB of random numbers would not compress.
    rng = Xoshiro(1)
    X, y = oneArray(randn(rng, Float32, 450, 300)), oneArray(randn(rng, Float32, 450))
    A, b = record(() -> Gradients.ridge_regression(X, y), "ridge_regression")
    record(() -> Gradients.conjugate_gradients(A, b), "conjugate_gradients")

    at_rest = (0.0f0, 0.0f0, 0.0f0)
    body(_) = NBody.Body(Tuple(randn(rng, Float32, 3)), at_rest, 1 / NBody.BODIES)
    bodies = oneArray(map(body, 1:NBody.BODIES))
    record(() -> NBody.momentum(NBody.simulate!(bodies, NBody.STEPS)), "nbody")
    return
end
