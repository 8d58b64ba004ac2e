//! Launching a kernel: the hot path. In the steady state it allocates nothing and shares no cache
//! line with a launch on another stream.

use super::Runtime;
use crate::error::{Error, Result, require};
use crate::handle::{KernelId, StreamId};
use crate::kernel::{Launch, Shape, Signature};
use crate::lane::Binding;
use crate::memory::Claim;
use crate::native::MemoryKind;
use crate::stream::Stream;

impl Runtime {
    /// Launches a kernel with the arguments that its parameters pick from `block`. It comes
    /// after the last writer of the memory that it reads, and after all uses of what it writes.
    pub fn launch(&self, stream: StreamId, kernel: KernelId, shape: Shape, block: &[u8]) -> Result {
        let mut stream = self.streams.lock(stream)?;
        let Stream {
            signatures,
            route,
            operands,
            bases,
        } = &mut *stream;
        let device = route.device.context;
        let signature =
            signatures.get(kernel, || Ok(self.kernels.get(kernel)?.signature.clone()))?;
        require!(
            signature.context.is(device),
            "kernel {:?} was built for device {}, but the stream is on device {}",
            signature.name,
            signature.context.index,
            device.index
        );
        require!(
            block.len() >= signature.block_size,
            "kernel {:?} needs an argument block of {} bytes, not {}",
            signature.name,
            signature.block_size,
            block.len()
        );
        let grid = shape.resolve(&device.properties, signature.info.max_items)?;
        let capture = route.capture()?;
        route.device.make_room_for_scratch(signature.info.spill)?;

        operands.clear();
        (signature.operands(block)).for_each(|operand| operands.push(operand));
        let mut claim = Claim::default();
        claim.lock(&self.memory, route.device.lanes, operands)?;
        bases.clear();
        for id in signature.passed_memory(block) {
            bases.push(claim.get(id)?.address);
        }
        for id in signature.atomic_memory(block) {
            if claim.get(id)?.kind == MemoryKind::Host {
                return Err(no_host_atomics(signature));
            }
        }
        if grid.is_empty() {
            return route.each_lane(|state| state.check());
        }
        let launch = Launch {
            kernel,
            signature,
            grid,
            block,
            bases,
            operands,
            seed: route.seed,
        };
        if let Some(capture) = capture {
            return capture.add_launch(&mut claim, self.kernels.get(kernel)?, &launch);
        }
        if signature.prints {
            route.prepare_to_print();
        }
        let bind = || Binding::new(&*self.kernels.get(kernel)?);
        route.run(&mut claim, |state| {
            state.launch(&launch, self.batching(), bind)
        })?;
        route.seed = route.seed.wrapping_add(1);
        Ok(())
    }
}

#[cold]
fn no_host_atomics(signature: &Signature) -> Error {
    Error::Unsupported(format!(
        "kernel {:?} uses atomic operations on an array in host memory, which {} cannot do. \
         Keep that array in device or shared memory",
        signature.name, signature.context.properties.name
    ))
}
