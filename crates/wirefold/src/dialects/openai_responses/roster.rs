//! Tells which item an event is for. Servers break both keys: some change the id with every event,
//! some give all items the same one, and some reuse the index or send none.

use std::collections::BTreeMap;

use stream_collapse::Kind;
use stream_collapse::message::ENTRY;

use super::op::{Address, Class, Occasion};
use crate::apply::{Applied, Assembler};

/// The items so far, which we number by position.
#[derive(Debug, Default)]
pub(super) struct Roster {
    pub items: Vec<Item>,
    /// By their own ids and their calls'.
    by_id: BTreeMap<String, usize>,
    by_index: BTreeMap<i64, usize>,
    /// For each class, how far the final output has looked for an item that no key gave.
    searched: [usize; 3],
    /// How many entries of the final output have been seen, in case it comes again.
    recapped: i64,
    /// How many items the last gap in the sequence numbers came after.
    before_gap: usize,
    /// How many items wait.
    waiting: usize,
}

#[derive(Debug)]
pub(super) struct Item {
    pub class: Class,
    pub id: Option<String>,
    call_id: Option<String>,
    index: Option<i64>,
    checksum: Option<u32>,
    is_announced: bool,
    pub is_finished: bool,
    is_reserved: bool,
    is_recapped: bool,
    /// Some of its deltas may be lost, so the rest are held back until it is done.
    pub waits: bool,
    pub has_logprobs: bool,
    /// The bytes of the deltas that came after it was finished.
    pub late: u64,
    /// The content that it was finished without, and that those deltas are bringing.
    pub filled_late: Option<Kind>,
    /// As JSON, for the parts that have yet to open.
    pub extra: BTreeMap<String, String>,
}

impl Roster {
    /// Finds or adds an item, and tells whether the event has news of it.
    pub fn select(
        &mut self,
        address: Address<&str>,
        why: Occasion,
        out: &mut Assembler,
    ) -> Applied<Option<(usize, bool)>> {
        let position = address.index.unwrap_or_default();
        if why == Occasion::Recap && position < self.recapped {
            return Ok(None);
        }
        let checksum = address.json.map(|json| crc32fast::hash(json.as_bytes()));
        let known = self.by_ids(address, why).or_else(|| match why {
            Occasion::Recap => self.by_position(address),
            _ => self.by_place(address, why, checksum),
        });
        let number = known.map_or_else(|| self.add(address, why, out), Ok)?;
        let item = &mut self.items[number];
        let is_news = match why {
            Occasion::Delta | Occasion::Part if known.is_some() => return Ok(Some((number, true))),
            Occasion::Delta | Occasion::Part => true,
            Occasion::Added => {
                !std::mem::replace(&mut item.is_announced, true) && !item.is_finished
            }
            Occasion::Done => true,
            Occasion::Recap => {
                (item.is_recapped, self.recapped) = (true, position + 1);
                !item.is_finished
            }
        };
        if is_news {
            (item.checksum, item.class) = (checksum, address.class);
            for (own, id) in [(&mut item.id, address.id), (&mut item.call_id, address.call_id)] {
                if let Some(id) = id.filter(|&id| own.as_deref() != Some(id)) {
                    out.message.charge(0, ENTRY + 2 * id.len())?;
                    *own = Some(id.to_owned());
                    self.by_id.insert(id.to_owned(), number);
                }
            }
        }
        Ok(Some((number, is_news)))
    }

    /// Makes the items that are open wait.
    #[cold]
    pub fn note_gap(&mut self) {
        for number in std::mem::replace(&mut self.before_gap, self.items.len())..self.items.len() {
            self.set_waiting(number, !self.items[number].is_finished);
        }
    }

    pub fn set_waiting(&mut self, number: usize, waits: bool) {
        let waited = std::mem::replace(&mut self.items[number].waits, waits);
        self.waiting = self.waiting + usize::from(waits) - usize::from(waited);
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting > 0
    }

    pub fn has_index(&self, index: i64) -> bool {
        self.by_index.contains_key(&index)
    }

    /// Whether an index is higher than the number of items allows.
    pub fn has_skipped(&self) -> bool {
        self.by_index.last_key_value().is_some_and(|(&last, _)| last >= self.items.len() as i64)
    }

    pub fn reserve(&mut self, id: &str) {
        if let Some(&number) = self.by_id.get(id) {
            self.items[number].is_reserved = true;
        }
    }

    fn by_ids(&self, address: Address<&str>, why: Occasion) -> Option<usize> {
        let holder = address.index.and_then(|index| self.by_index.get(&index)).copied();
        let holder =
            holder.filter(|&it| address.id.is_some() && self.items[it].id.as_deref() == address.id);
        let listed =
            [address.id, address.call_id].into_iter().filter_map(|id| self.by_id.get(id?).copied());
        holder.into_iter().chain(listed).find(|&number| {
            let item = &self.items[number];
            let has_moved = address.index.zip(item.index).is_some_and(|(new, old)| new != old);
            let has_other_id = differ(address.id, &item.id);
            let is_the_same = !has_other_id && (!has_moved || address.call_id.is_some());
            let is_in_place = address.index.is_some() && !has_moved;
            item.fits(address, why)
                && match why {
                    Occasion::Added => is_the_same,
                    Occasion::Done => is_the_same || is_in_place || !item.is_finished,
                    Occasion::Recap => !item.is_recapped,
                    Occasion::Delta | Occasion::Part => true,
                }
        })
    }

    /// For an event whose ids are new or missing.
    fn by_place(
        &self,
        address: Address<&str>,
        why: Occasion,
        checksum: Option<u32>,
    ) -> Option<usize> {
        let number = match address.index {
            Some(index) => *self.by_index.get(&index)?,
            None => (0..self.items.len())
                .rev()
                .take(16)
                .find(|&it| self.items[it].class == address.class)?,
        };
        let item = &self.items[number];
        let is_the_one = match why {
            Occasion::Added => !item.is_announced && !item.is_finished,
            Occasion::Delta => !item.is_finished || address.id.is_none() && item.is_announced,
            Occasion::Done => !item.is_finished || checksum.is_some() && checksum == item.checksum,
            Occasion::Part | Occasion::Recap => true,
        };
        (is_the_one && item.fits(address, why)).then_some(number)
    }

    /// For an entry of the final output, which may leave items out or add some.
    fn by_position(&mut self, address: Address<&str>) -> Option<usize> {
        let is_free =
            |item: &Item| !item.is_reserved && !item.is_recapped && item.class == address.class;
        let holder = address.index.and_then(|index| self.by_index.get(&index)).copied();
        let holder = holder
            .filter(|&it| is_free(&self.items[it]) && self.items[it].index == Some(it as i64));
        holder.or_else(|| {
            let searched = &mut self.searched[address.class as usize];
            *searched += self.items[*searched..].iter().take_while(|item| !is_free(item)).count();
            (*searched < self.items.len()).then_some(*searched)
        })
    }

    fn add(
        &mut self,
        address: Address<&str>,
        why: Occasion,
        out: &mut Assembler,
    ) -> Applied<usize> {
        out.message.charge(0, size_of::<Item>() + ENTRY)?;
        let index = address.index.filter(|_| why != Occasion::Recap);
        self.by_index.extend(index.map(|index| (index, self.items.len())));
        if self.items.is_empty() {
            // Reasoning, and an answer or a call.
            self.items.reserve_exact(2);
        }
        self.items.push(Item {
            class: address.class,
            id: None,
            call_id: None,
            index,
            checksum: None,
            is_announced: false,
            is_finished: false,
            is_reserved: false,
            is_recapped: false,
            waits: false,
            has_logprobs: false,
            late: 0,
            filled_late: None,
            extra: BTreeMap::new(),
        });
        Ok(self.items.len() - 1)
    }
}

impl Item {
    #[inline]
    pub fn is_in_progress(&self, index: Option<i64>, id: Option<&[u8]>, class: Class) -> bool {
        let has_id = id.is_some() && id == self.id.as_deref().map(str::as_bytes);
        has_id && (self.index, self.class, self.is_finished) == (index, class, false)
    }

    fn fits(&self, address: Address<&str>, why: Occasion) -> bool {
        // Some servers stream reasoning and text under one item.
        let are_prose = self.class != Class::Tool && address.class != Class::Tool;
        let is_inside =
            are_prose && matches!(why, Occasion::Delta | Occasion::Part) && !self.is_finished;
        (self.class == address.class || is_inside) && !differ(address.call_id, &self.call_id)
    }
}

fn differ(new: Option<&str>, old: &Option<String>) -> bool {
    new.zip(old.as_deref()).is_some_and(|(new, old)| new != old)
}
