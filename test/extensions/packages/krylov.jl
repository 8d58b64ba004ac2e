using Krylov: Krylov

let B = sample(Float32, 30, 30) ./ 90, b = sample(Float32, 30)
    for (A, solvers) in (
            B * B' + I => (:cg, :cr, :car, :minres, :minres_qlp, :minares, :symmlq, :cg_lanczos),
            B + I => (:gmres, :fgmres, :dqgmres, :fom, :diom, :bicgstab, :cgs, :bilq, :qmr),
            B + 2I => (:lsqr, :lsmr, :lslq, :cgls, :crls, :cgne, :craig),
        )
        @testset "$solver" for solver in solvers
            solve(A, b) = first(getglobal(Krylov, solver)(A, b))
            @test agrees(solve, A, b; equal = (x, y) -> isapprox(x, y; rtol = 1.0f-2))
        end
    end
end
