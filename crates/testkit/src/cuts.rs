use arbitrary::Arbitrary;

/// The input whole, byte by byte, and in two at every offset.
pub fn every_cut(input: &[u8]) -> impl Iterator<Item = Vec<&[u8]>> {
    let in_two = (0..=input.len()).map(|at| vec![&input[..at], &input[at..]]);
    [vec![input], input.chunks(1).collect()].into_iter().chain(in_two)
}

/// Chunk sizes chosen by a fuzzer, used in rotation. It takes four bytes of the fuzzer's input.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Cuts([u8; 4]);

impl Cuts {
    /// Cuts `input` into chunks, some of which may be empty.
    pub fn split(self, mut input: &[u8]) -> Vec<&[u8]> {
        if self.0 == [0; 4] {
            return vec![input];
        }
        let mut chunks = Vec::new();
        for size in self.0.map(usize::from).into_iter().cycle() {
            // The upper half of the range makes chunks that can hold several frames.
            let size = if size < 128 { size } else { (size - 120) * 16 };
            let (chunk, rest) = input.split_at(size.min(input.len()));
            chunks.push(chunk);
            input = rest;
            if input.is_empty() {
                break;
            }
        }
        chunks
    }
}
