//! The words in which kernels say that they have failed.
//!
//! Each unfinished launch has a word of its own, so that the runtime learns exactly which launches
//! failed. The words lie in pinned host memory, and a word that is not in use is zero.

use std::collections::VecDeque;

use crate::error::Result;
use crate::native::{Address, Block, Context, MemoryKind};

const WORD: u64 = size_of::<u64>() as u64;
const PAGE: u64 = 16 << 10;

/// A supply of fault words. It makes its first page when a kernel first asks for a word.
#[derive(Default)]
pub struct FaultWords {
    pages: Vec<Block>,
    /// Words come back in the order in which they were taken, so one launch's word usually lies in
    /// the same page as the last one's, which is the cheapest change of a pointer argument.
    free: VecDeque<Address>,
}

impl FaultWords {
    /// The word that [`Self::take`] would take.
    #[inline]
    pub fn peek(&mut self, context: &'static Context) -> Result<Address> {
        match self.free.front() {
            Some(&word) => Ok(word),
            None => self.grow(context),
        }
    }

    #[cold]
    fn grow(&mut self, context: &'static Context) -> Result<Address> {
        let page = Block::new(context, MemoryKind::Host, PAGE, WORD)?;
        let start = page.address();
        start.write(&[0; PAGE as usize]);
        (self.free).extend((0..PAGE / WORD).map(|index| start.offset(index * WORD)));
        self.pages.push(page);
        Ok(start)
    }

    /// Takes `word` if it is the next of this supply, and says whether it was.
    #[inline]
    pub fn take(&mut self, word: Address) -> bool {
        self.free.pop_front_if(|next| *next == word).is_some()
    }

    /// Gives back a word that is zero again.
    #[inline]
    pub fn put_back(&mut self, word: Address) {
        self.free.push_back(word);
    }
}
