//! Sets a case up on a device, runs it, and compares what it did with the record.

#![forbid(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use oneapirs::error::Status;
use oneapirs::kernel::*;

use crate::Result;
use crate::abi::{Device, Kernel, Memory, Stream};
use crate::case::{Case, Launch, Shape};
use crate::compare::{Agreement, compare};

/// A buffer keeps its recorded address modulo this, and so its alignment.
const ALIGNMENT: u64 = 64;
/// What the recorder gave its stream before each case.
const SEED: u64 = 1;

/// A case with its kernels built, its memory allocated, and its launches pointed at that memory.
pub struct Replay<'a> {
    case: &'a Case,
    stream: &'a Stream,
    kernels: Vec<Kernel>,
    /// One for each of the case's buffers.
    pub memory: Vec<Memory>,
    /// The case's launches, as this process must give them.
    pub launches: Vec<Launch>,
}

impl<'a> Replay<'a> {
    /// Sets a case up in an `ONEAPI_MEMORY_` kind, with the data that it has.
    pub fn new(case: &'a Case, device: &Device, stream: &'a Stream, kind: u32) -> Result<Self> {
        let mut replay = Self {
            case,
            stream,
            kernels: Vec::new(),
            memory: Vec::new(),
            launches: Vec::new(),
        };
        for kernel in &case.kernels {
            let spirv = case.blob(&kernel.spirv)?;
            replay
                .kernels
                .push(device.kernel(&spirv, &kernel.entry, &kernel.parameters)?);
        }
        for buffer in &case.buffers {
            let offset = buffer.address % ALIGNMENT;
            let memory = stream.allocate(kind, offset + buffer.bytes as u64, ALIGNMENT)?;
            if let Some(before) = &buffer.before {
                stream.upload(&memory, offset, &case.blob(before)?)?;
            }
            replay.memory.push(memory);
        }
        replay.launches = case
            .launches
            .iter()
            .map(|launch| replay.relocate(launch))
            .collect::<Result<_>>()?;
        Ok(replay)
    }

    fn relocate(&self, launch: &Launch) -> Result<Launch> {
        let mut launch = launch.clone();
        for &[kind, offset, _] in &self.case.kernels[launch.kernel].parameters {
            let modes = ONEAPI_PARAMETER_READ_ONLY | ONEAPI_PARAMETER_WRITE_ONLY;
            let translate = match kind & !modes {
                ONEAPI_PARAMETER_POINTER => Self::address,
                ONEAPI_PARAMETER_USES => Self::handle,
                _ => continue,
            };
            let field = launch
                .block
                .get_mut(offset as usize..)
                .and_then(<[u8]>::first_chunk_mut);
            let field = field.ok_or("a parameter lies outside its block")?;
            // What names no buffer belongs to an empty array.
            *field = translate(self, u64::from_le_bytes(*field))
                .unwrap_or(0)
                .to_le_bytes();
        }
        Ok(launch)
    }

    fn address(&self, recorded: u64) -> Option<u64> {
        self.case
            .buffers
            .iter()
            .zip(&self.memory)
            .find_map(|(buffer, memory)| {
                let inside = recorded.checked_sub(buffer.address)?;
                (inside < buffer.bytes as u64)
                    .then(|| memory.address + buffer.address % ALIGNMENT + inside)
            })
    }

    fn handle(&self, recorded: u64) -> Option<u64> {
        let recorded = recorded.cast_signed();
        let index = self
            .case
            .buffers
            .iter()
            .position(|buffer| buffer.handles.contains(&recorded));
        index.map(|index| self.memory[index].handle)
    }

    /// The addresses that one of the launches passes, in order.
    pub fn pointers(&self, launch: &Launch) -> Vec<u64> {
        let parameters = self.case.kernels[launch.kernel].parameters.iter();
        let pointers = parameters.filter(|&&[kind, ..]| kind == ONEAPI_PARAMETER_POINTER);
        let fields = pointers.filter_map(|&[_, at, _]| launch.block[at as usize..].first_chunk());
        fields.copied().map(u64::from_le_bytes).collect()
    }

    /// Gives one launch, and does not wait.
    pub fn launch(&self, launch: &Launch) -> Result<()> {
        Ok(self
            .stream
            .launch(&self.kernels[launch.kernel], launch.shape, &launch.block)?)
    }

    /// Gives all the launches, and does not wait.
    pub fn launch_all(&self) -> Result<()> {
        self.launches
            .iter()
            .try_for_each(|launch| self.launch(launch))
    }

    /// Why a launch's groups are too large here, if they are.
    pub(crate) fn oversize(&self, device: &Device) -> Result<Option<String>> {
        for launch in &self.launches {
            let Shape::Groups { items, .. } = launch.shape else {
                continue;
            };
            let most = self.kernels[launch.kernel].max_items()?;
            let fits = |(&items, &most): (&u64, &u32)| items <= most.into();
            if items.iter().product::<u64>() > most.into()
                || !items.iter().zip(&device.info.max_items_per_dim).all(fits)
            {
                return Ok(Some(format!("groups of {items:?} items are too large")));
            }
        }
        Ok(None)
    }

    /// Runs the launches, and fails if they throw or print otherwise than they did.
    pub(crate) fn run(&self, device: &Device) -> Result<()> {
        // What is printed is collected for the whole device.
        static PRINTER: Mutex<()> = Mutex::new(());
        let mut parameters = self
            .case
            .kernels
            .iter()
            .flat_map(|kernel| &kernel.parameters);
        let prints = parameters.any(|&[kind, ..]| kind == ONEAPI_PARAMETER_OUTPUT);
        let _alone = prints.then(|| PRINTER.lock().unwrap_or_else(PoisonError::into_inner));
        self.stream.seed(SEED)?;
        self.launch_all()?;
        let outcome = self.stream.synchronize();
        let printed = if prints {
            device.take_output()?
        } else {
            Vec::new()
        };
        match outcome {
            Ok(()) if self.case.throws => return Err("the kernel did not throw".into()),
            Err(failure) if !(self.case.throws && failure.status == Status::KernelFault) => {
                return Err(failure.into());
            }
            _ => {}
        }
        // Items print in any order, and only the compiler knows where a record ends.
        let [mut printed, mut expected] = [printed, self.case.printed.clone()];
        printed.sort_unstable();
        expected.sort_unstable();
        (printed == expected)
            .then_some(())
            .ok_or("the kernel printed something else".into())
    }

    /// Compares the memory with what was recorded.
    pub(crate) fn compare(&self) -> Result<Agreement> {
        let mut agreement = Agreement::Exact;
        for (index, (buffer, memory)) in self.case.buffers.iter().zip(&self.memory).enumerate() {
            let expected = self
                .case
                .blob(buffer.after.as_ref().ok_or("the case has no results")?)?;
            let found = self
                .stream
                .download(memory, buffer.address % ALIGNMENT, buffer.bytes)?;
            let outcome = compare(&found, &expected, &buffer.arrays);
            agreement =
                agreement.max(outcome.map_err(|what| format!("buffer {index} holds {what}"))?);
        }
        Ok(agreement)
    }
}
