/// Stands in for text that is not kept, to tell later whether other text is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Digest {
    pub len: usize,
    crc: u32,
}

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let mut digest = Self::default();
        digest.extend(bytes.as_ref());
        digest
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        *self = Self { len: self.len.saturating_add(bytes.len()), crc: hasher.finalize() };
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}
