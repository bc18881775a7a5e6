//! Wraps a Rust function as a C one, through which no panic can pass.

use ash::vk;
use softlane_device::catch_panic;

use super::{Failure, Result, Status, Unreturned};

pub type Function = unsafe extern "system" fn();

/// What an entry point may return.
pub trait Outcome: Sized {
    type Abi;

    fn to_abi(outcome: Result<Self>, function: &str) -> Self::Abi;
}

impl Outcome for () {
    type Abi = ();

    fn to_abi(outcome: Result<Self>, function: &str) {
        let _ = <Result>::to_abi(Ok(outcome), function);
    }
}

impl Outcome for Unreturned {
    type Abi = ();

    fn to_abi(outcome: Result<Self>, function: &str) {
        <()>::to_abi(outcome.and_then(|Self(result)| result), function);
    }
}

impl Outcome for Result {
    type Abi = vk::Result;

    fn to_abi(outcome: Result<Self>, function: &str) -> vk::Result {
        Status::to_abi(Ok(outcome.flatten().map(|()| vk::Result::SUCCESS)), function)
    }
}

impl Outcome for Status {
    type Abi = vk::Result;

    fn to_abi(outcome: Result<Self>, function: &str) -> vk::Result {
        outcome.flatten().unwrap_or_else(|failure| failure.report(function))
    }
}

impl Outcome for vk::Result {
    type Abi = Self;

    fn to_abi(outcome: Result<Self>, function: &str) -> Self {
        Status::to_abi(Ok(outcome), function)
    }
}

impl Outcome for Result<u64> {
    type Abi = u64;

    fn to_abi(outcome: Result<Self>, function: &str) -> u64 {
        outcome.flatten().map_err(|failure| failure.report(function)).unwrap_or(0)
    }
}

impl Outcome for Result<bool> {
    type Abi = vk::Bool32;

    fn to_abi(outcome: Result<Self>, function: &str) -> vk::Bool32 {
        outcome.flatten().map_err(|failure| failure.report(function)).unwrap_or(false).into()
    }
}

impl Outcome for Option<Function> {
    type Abi = Self;

    fn to_abi(outcome: Result<Self>, _: &str) -> Self {
        outcome.ok().flatten()
    }
}

#[inline]
pub fn guard<T: Outcome>(function: &str, body: impl FnOnce() -> T) -> T::Abi {
    T::to_abi(catch_panic(body).map_err(Failure::from), function)
}

/// Defines functions that turn a closure which captures nothing into a C function. Their second argument is the type
/// from Vulkan's header, against which the closure's parameters are checked, by number and size, at compile time.
macro_rules! shims {
    ($($name:ident($($argument:ident: $ours:ident $theirs:ident),*);)*) => {$(
        pub fn $name<F: Fn($($ours),*) -> R + Copy, R, $($ours, $theirs),*>(
            _: F,
            _: Option<unsafe extern "system" fn($($theirs),*) -> R>,
        ) -> Function {
            unsafe extern "system" fn call<F: Fn($($ours),*) -> R, R, $($ours),*>($($argument: $ours),*) -> R {
                // `F` has no size and is `Copy`, so this only names the closure that was passed.
                std::mem::zeroed::<F>()($($argument),*)
            }
            const { assert!(size_of::<F>() == 0 $(&& size_of::<$ours>() == size_of::<$theirs>())*) };
            let typed: unsafe extern "system" fn($($ours),*) -> R = call::<F, R, $($ours),*>;
            // SAFETY: only the type is erased, and callers cast it back before they call.
            unsafe { std::mem::transmute(typed) }
        }
    )*};
}

shims! {
    of_1(a: A A2);
    of_2(a: A A2, b: B B2);
    of_3(a: A A2, b: B B2, c: C C2);
    of_4(a: A A2, b: B B2, c: C C2, d: D D2);
    of_5(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2);
    of_6(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2, g: G G2);
    of_7(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2, g: G G2, h: H H2);
    of_8(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2, g: G G2, h: H H2, i: I I2);
    of_10(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2, g: G G2, h: H H2, i: I I2, j: J J2, k: K K2);
    of_11(a: A A2, b: B B2, c: C C2, d: D D2, e: E E2, g: G G2, h: H H2, i: I I2, j: J J2, k: K K2, l: L L2);
}

/// The C function for one row of the table of entry points.
macro_rules! shim {
    (1 $($row:tt)*) => { shim!(@of_1 (a) $($row)*) };
    (2 $($row:tt)*) => { shim!(@of_2 (a b) $($row)*) };
    (3 $($row:tt)*) => { shim!(@of_3 (a b c) $($row)*) };
    (4 $($row:tt)*) => { shim!(@of_4 (a b c d) $($row)*) };
    (5 $($row:tt)*) => { shim!(@of_5 (a b c d e) $($row)*) };
    (6 $($row:tt)*) => { shim!(@of_6 (a b c d e f) $($row)*) };
    (7 $($row:tt)*) => { shim!(@of_7 (a b c d e f g) $($row)*) };
    (8 $($row:tt)*) => { shim!(@of_8 (a b c d e f g h) $($row)*) };
    (10 $($row:tt)*) => { shim!(@of_10 (a b c d e f g h i j) $($row)*) };
    (11 $($row:tt)*) => { shim!(@of_11 (a b c d e f g h i j k) $($row)*) };
    (@$of:ident ($buffer:ident $($argument:ident)*) record $signature:ident, $function:path) => {
        $crate::abi::shim::$of(
            |$buffer: &mut $crate::objects::command_buffer::CommandBuffer, $($argument),*| {
                // SAFETY: the caller of a Vulkan function promises valid usage.
                #[allow(unused_unsafe)]
                $buffer.record(stringify!($signature), |$buffer| unsafe { $function($buffer, $($argument),*) })
            },
            None::<vk::$signature>,
        )
    };
    (@$of:ident $arguments:tt create $signature:ident, $function:path) => {
        $crate::abi::shim::$of(
            |device, info, callbacks, out| {
                // SAFETY: the caller of a Vulkan function promises valid usage.
                let create = || unsafe { $crate::abi::create(device, $function(device, info), callbacks, out) };
                $crate::abi::shim::guard(stringify!($signature), create)
            },
            None::<vk::$signature>,
        )
    };
    (@$of:ident ($($argument:ident)*) $signature:ident, $function:path) => {
        $crate::abi::shim::$of(
            // SAFETY: the caller of a Vulkan function promises valid usage.
            #[allow(unused_unsafe)]
            |$($argument),*| $crate::abi::shim::guard(stringify!($signature), || unsafe { $function($($argument),*) }),
            None::<vk::$signature>,
        )
    };
}

pub(super) use shim;
