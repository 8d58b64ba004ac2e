# For tests of packages that oneAPIRs does not depend on, and that may not be on the load path.

using Test

"Whether all the packages `names` can be loaded. If not, that counts as one skipped test."
function has_packages(names::String...)::Bool
    absent = filter(isnothing ∘ Base.find_package, names)
    isempty(absent) && return true
    println("Skipped, since the load path lacks ", join(absent, ", "))
    @test_skip isempty(absent)
    return false
end
