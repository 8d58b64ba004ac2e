# Numerical methods on `oneArray`s: what LinearAlgebra, AbstractFFTs and SparseArrays ask of a device.
module Numerics end
