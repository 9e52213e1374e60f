//! Keeps the path of an order short. It runs too seldom to stay in the processor's cache, so it costs by the byte.

/// Runs the unusual case from code that lies elsewhere.
#[cold]
#[inline(never)]
pub fn rarely<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub trait List<T> {
    /// The item at an index, to which the list grows if it must.
    fn grown_to(&mut self, index: usize) -> &mut T
    where
        T: Default;

    /// `remove`, which calls the library to move nothing when the item is the last.
    fn take_out(&mut self, index: usize) -> T;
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
    fn take_out(&mut self, index: usize) -> T {
        if index + 1 < self.len() {
            rarely(|| self[index..].rotate_left(1));
        }
        self.pop().expect("the index is of an item")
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
    }
}
