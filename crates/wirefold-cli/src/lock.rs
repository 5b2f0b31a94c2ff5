use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one exchange must not fail all the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
