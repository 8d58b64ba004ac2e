//! Damages a SPIR-V module, in a way that a seed decides.

const HEADER: usize = 5;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % bound
    }
}

/// A sound module with one word changed, or one instruction lost, repeated or moved.
pub fn damage(sound: &[u32], random: &mut Random) -> Vec<u32> {
    let mut words = sound.to_vec();
    let (at, id_bound) = (random.below(words.len()), words[3] as usize);
    match random.below(8) {
        0 | 1 => words[at] ^= 1 << random.below(32),
        2 => words[at] ^= 1 + random.below(255) as u32,
        3 => words[at] = words[at].wrapping_add_signed([-2, -1, 1, 2][random.below(4)]),
        4 => words[at] = random.below(id_bound) as u32,
        kind => {
            let mut instructions = instructions(sound);
            let [from, to] = [(); 2].map(|()| random.below(instructions.len()));
            let chosen = match kind {
                5 => instructions[from],
                _ => instructions.remove(from),
            };
            if kind != 7 {
                instructions.insert(to, chosen);
            }
            words.splice(HEADER.., instructions.concat());
        }
    }
    words
}

fn instructions(sound: &[u32]) -> Vec<&[u32]> {
    let mut rest = &sound[HEADER..];
    std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize)).collect()
}
