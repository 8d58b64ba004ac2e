# What the commonest mistakes say, as a user meets them.

using LinearAlgebra, oneAPIRs, Test

include("../support/child.jl")

"What is printed for the error that `f` throws, with its backtrace."
function report_of(@nospecialize(f))::String
    try
        f()
    catch failure
        return sprint(showerror, failure, catch_backtrace())
    end
    return "no error"
end

factor = 2.0f0
typed_factor::Float32 = 2.0f0

const SCALING_LINE = @__LINE__() + 1
scaled(x) = x * factor
typed_scaled(x) = x * typed_factor

@testset "a non-constant global in an array operation names the global and the line" begin
    a = oneAPIRs.ones(Float32, 4)
    for (name, line, operation) in Any[
            (:factor, SCALING_LINE, () -> scaled.(a) .+ 1),
            (:factor, SCALING_LINE, () -> a .= scaled.(a)),
            (:factor, SCALING_LINE, () -> map(scaled, a)),
            (:factor, SCALING_LINE, () -> sum(scaled, a)),
            (:typed_factor, SCALING_LINE + 1, () -> typed_scaled.(a)),
        ]
        message, callers = split(report_of(operation), "\nStacktrace:")
        @test startswith(
            message,
            "KernelError: cannot compile an array operation at $(@__FILE__):$line\n",
        )
        @test occursin("The global `$name` is not constant", message)
        @test occursin(r"Call chain in the kernel:\n  \[1\] \w*scaled at [^\n]*$", message)
        @test !occursin(oneAPIRs.Compiler.SOURCE_FOLDER, callers) && occursin(@__FILE__, callers)
    end
end

@testset "an exception in an array operation lists the calls that the user knows" begin
    report = report_of(() -> Array(sqrt.(oneArray(Float32[-1]))))
    message = first(split(report, "\nStacktrace:"))
    @test startswith(message, "KernelException: DomainError in an array operation\n")
    @test occursin(r"\] sqrt at [^\n]*$", message)
end

@testset "a host array in linear algebra is named" begin
    H, h = Matrix(2.0f0I, 8, 8), ones(Float32, 8)
    D, d = oneArray(H), oneArray(h)
    for (index, operation) in enumerate(Any[
            () -> rand(8, 8) * d,
            () -> H * d,
            () -> D * h,
            () -> H' * D,
            () -> D * Symmetric(H),
            () -> UpperTriangular(H) * d,
            () -> Int.(H) * d,
            () -> mul!(h, D, d),
            () -> mul!(D, H, H),
            () -> dot(h, d),
            () -> axpy!(2.0f0, d, h),
            () -> kron(h, d),
            () -> ldiv!(lu(H), d),
        ])
        @test occursin("cannot mix a host array", report_of(operation)) || index
    end
    # Nothing is mixed here, whatever the caller holds.
    factorize_beside(host, matrix) = (sum(host); lu!(matrix))
    @test !occursin("cannot mix", report_of(() -> @noinline factorize_beside(H, D)))
end

@testset "the REPL shows a failed array's exception, and `show` throws it" begin
    session = """
        using LinearAlgebra, oneAPIRs
        x = oneArray(Float32[1, 2, 3]);
        sqrt.(x .- 2)
        (1, sqrt.(x .- 2))
        Diagonal(sqrt.(x .- 2))
        x .- 2
        """
    # Left to itself, Julia would read a pipe without the REPL.
    repl = """
        using REPL
        REPL.run_repl(REPL.BasicREPL(REPL.Terminals.TTYTerminal("dumb", stdin, stdout, stderr)))
        exit()
        """
    julia = addenv(
        `$(Base.julia_cmd()) --startup-file=no --color=no -i -e $repl`,
        "JULIA_LOAD_PATH" => join(Base.load_path(), ':'),
    )
    result = run_captured(julia; input = session)
    output = result.out * result.err
    @test count("ERROR: KernelException: DomainError", output) == 3
    @test !occursin("showing", output) && !occursin("Stacktrace", output)
    @test occursin("-1.0", output)
    @test_throws KernelException repr("text/plain", sqrt.(oneArray(Float32[-1])))
end
