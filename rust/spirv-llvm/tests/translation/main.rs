//! The translator's output is built with LLVM. That for the CPU is run, and the PTX is read.

mod cost;
mod damage;
mod groups;
mod instructions;
mod lanes;
mod modules;
mod refusals;
mod sheet;
mod tools;
mod values;
