//! The words in which kernels say that they have failed.
//!
//! Each unfinished launch has a word of its own, so that the runtime learns exactly which launches
//! failed. The words lie in pinned host memory, and a word that is not in use is zero.

use crate::error::Result;
use crate::native::{Address, Block, Context, MemoryKind};

const WORD: u64 = size_of::<u64>() as u64;
const FIRST_WORDS: usize = 512;

/// A ring of fault words, which come back in the order in which they were taken. It doubles when they
/// are all in use, and has none until a kernel first asks for one.
#[derive(Default)]
pub struct FaultWords {
    blocks: Vec<Block>,
    /// Empty, or as long as a power of two.
    ring: Vec<Address>,
    /// The words from `oldest` up to `next` are in use. Both count on past the ring's end.
    oldest: usize,
    next: usize,
}

impl FaultWords {
    #[inline]
    fn at(&self, place: usize) -> Option<Address> {
        self.ring
            .get(place & self.ring.len().wrapping_sub(1))
            .copied()
    }

    /// The word that the next launch should be given.
    #[inline]
    pub fn peek(&mut self, context: &'static Context) -> Result<Address> {
        match self.at(self.next) {
            Some(word) if self.next - self.oldest < self.ring.len() => Ok(word),
            _ => self.grow(context),
        }
    }

    #[cold]
    fn grow(&mut self, context: &'static Context) -> Result<Address> {
        let (old, new) = (self.ring.len(), self.ring.len().max(FIRST_WORDS) as u64);
        let block = Block::new(context, MemoryKind::Host, new * WORD, WORD)?;
        let start = block.address();
        start.write(&vec![0; (new * WORD) as usize]);
        self.blocks.push(block);
        self.ring.rotate_left(self.oldest % old.max(1));
        (self.ring).extend((0..new).map(|index| start.offset(index * WORD)));
        (self.oldest, self.next) = (0, old);
        Ok(start)
    }

    /// Notes that `word` is in use, if it is the one from [`Self::peek`] and not another ring's.
    #[inline]
    pub fn take(&mut self, word: Address) {
        self.next += usize::from(self.at(self.next) == Some(word));
    }

    /// Gives back a word that is zero again, if it is this ring's.
    #[inline]
    pub fn put_back(&mut self, word: Address) {
        self.oldest += usize::from(self.at(self.oldest) == Some(word));
    }

    /// Starts again from the first word, if none is in use. Work that repeats from one wait to the next
    /// then has the same arguments each time, and a driver has less to update. This must not come
    /// between a [`Self::peek`] and its [`Self::take`].
    pub fn rewind(&mut self) {
        if self.oldest == self.next {
            (self.oldest, self.next) = (0, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewinding_gives_the_first_word_again_but_never_one_in_use() {
        let [first, second, third, fourth] = [8, 16, 24, 32].map(Address);
        let mut words = FaultWords {
            ring: vec![first, second, third, fourth],
            ..FaultWords::default()
        };
        words.take(first);
        words.take(second);
        for (done, next) in [(first, third), (second, first)] {
            words.put_back(done);
            words.rewind();
            assert_eq!(words.at(words.next), Some(next));
        }
    }
}
