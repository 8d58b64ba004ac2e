//! The translator's tests. They need NVRTC, but no card.

mod damage;
mod instructions;
mod modules;
mod refusals;
mod sheet;
mod tools;
mod values;
