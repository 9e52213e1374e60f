//! Spares the processor's cache. The path of an order runs too seldom to stay there, so it costs by the byte, and a wide
//! watchlist's state does not fit.

/// Runs the unusual case from code that lies elsewhere.
#[cold]
#[inline(never)]
pub fn rarely<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A loop over many symbols fetches what it needs of each so many steps early.
pub const EVENTS_AHEAD: usize = 16;

/// Has the processor fetch what will be wanted soon, while it goes on with other work.
#[inline(always)]
pub fn prefetch<T: ?Sized>(item: &T) {
    prefetch_bytes(std::ptr::from_ref(item).cast(), size_of_val(item));
}

/// The same for its first bytes.
#[inline(always)]
pub fn prefetch_start<T>(item: &T, bytes: usize) {
    prefetch_bytes(std::ptr::from_ref(item).cast(), bytes);
}

/// The same for the start of a list's item, which it need not have.
#[inline(always)]
pub fn prefetch_item<T>(list: &[T], index: usize) {
    prefetch_bytes(list.as_ptr().wrapping_add(index).cast(), 1);
}

/// The same for the place of a list's first item, which it may not have yet.
#[inline(always)]
pub fn prefetch_room<T>(list: &Vec<T>) {
    prefetch_bytes(list.as_ptr().cast(), size_of::<T>() * list.capacity().min(1));
}

#[inline(always)]
fn prefetch_bytes(_start: *const i8, _count: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        let fetch = |offset| sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_start.wrapping_add(offset));
        (0.._count.div_ceil(64)).for_each(|line| fetch(64 * line));
        // Most things start inside a cache line, and may then end in one more.
        if _count > 8 {
            fetch(_count - 1);
        }
    }
}

/// The items of a short list that pass a test. Where that is anybody's guess, a filter would often take the wrong
/// branch, and this tests them all first without one.
#[derive(Clone)]
pub struct Chosen<'a, T> {
    items: &'a [T],
    /// A bit for each that is still to come.
    left: u64,
}

impl<'a, T> Chosen<'a, T> {
    /// How many items it takes at most.
    pub const MOST: usize = 64;

    #[inline(always)]
    pub fn among(items: &'a [T], mut test: impl FnMut(&T) -> bool) -> Self {
        assert!(items.len() <= Self::MOST);
        let left = items.iter().enumerate().fold(0, |bits, (place, item)| bits | u64::from(test(item)) << place);
        Self { items, left }
    }
}

impl<'a, T> Iterator for Chosen<'a, T> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        let place = self.left.trailing_zeros() as usize;
        self.left &= self.left.wrapping_sub(1);
        self.items.get(place)
    }
}

pub trait List<T> {
    /// The item at an index, to which the list grows if it must.
    fn grown_to(&mut self, index: usize) -> &mut T
    where
        T: Default;

    /// `push`, which would make a large item on the stack and then copy it.
    fn push_new(&mut self, make: impl FnOnce() -> T);

    /// `remove`, which calls the library to move nothing when the item is the last.
    fn take_out(&mut self, index: usize) -> T;

    /// The same where the item is not wanted, and need not be copied out.
    fn delete(&mut self, index: usize);
}

impl<T> List<T> for Vec<T> {
    #[inline(always)]
    fn grown_to(&mut self, index: usize) -> &mut T
    where
        T: Default,
    {
        if self.len() <= index {
            rarely(|| self.resize_with(index + 1, T::default));
        }
        &mut self[index]
    }

    #[inline(always)]
    fn push_new(&mut self, make: impl FnOnce() -> T) {
        if self.len() == self.capacity() {
            rarely(|| self.reserve(1));
        }
        // The compiler now knows that `push` needs no more room.
        assert!(self.len() != self.capacity());
        self.push(make());
    }

    #[inline(always)]
    fn take_out(&mut self, index: usize) -> T {
        move_to_end(self, index);
        self.pop().expect("the index is of an item")
    }

    #[inline(always)]
    fn delete(&mut self, index: usize) {
        move_to_end(self, index);
        self.truncate(self.len() - 1);
    }
}

#[inline(always)]
fn move_to_end<T>(list: &mut [T], index: usize) {
    if index + 1 != list.len() {
        rarely(|| list[index..].rotate_left(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_grows_and_keeps_its_order() {
        let mut list = vec![1, 2, 3];
        *list.grown_to(4) = 5;
        assert_eq!((*list.grown_to(0), list.take_out(1), list.take_out(3)), (1, 2, 5));
        assert_eq!(list, [1, 3, 0]);
        list.delete(0);
        assert_eq!(list, [3, 0]);
    }

    #[test]
    fn the_chosen_are_those_that_a_filter_would_leave() {
        for count in [0, 1, 63, 64] {
            let (items, test) = (Vec::from_iter(0..count), |item: &u32| item.is_multiple_of(3));
            assert!(Chosen::among(&items, test).copied().eq((0..count).filter(test)), "{count}");
        }
    }
}
