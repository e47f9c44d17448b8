//! Spreads work over the cores while keeping its order.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{panic, thread};

pub static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The results in the order of the items, or the first error in that order. Items are drawn as cores fall idle.
pub fn try_map<T: Send, R: Send, E: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let mut items = items.fuse();
    let first: Vec<T> = items.by_ref().take(*CORES).collect();
    let workers = first.len();
    let queue = Mutex::new(Some(first.into_iter().chain(items).enumerate()));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let draw = || lock().as_mut()?.next();
    let drain = || {
        let mut results = Vec::new();
        while let Some((position, item)) = draw() {
            let result = work(item);
            if result.is_err() {
                *lock() = None;
            }
            results.push((position, result));
        }
        results
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..workers).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::try_map;

    #[test]
    fn keeps_order_and_stops_at_the_first_error() {
        assert_eq!(try_map(0..500, |number| Ok::<_, ()>(number * 2)), Ok((0..1000).step_by(2).collect()));
        assert_eq!(try_map(0.., |number| if number < 77 { Ok(()) } else { Err(number) }), Err(77));
    }
}
