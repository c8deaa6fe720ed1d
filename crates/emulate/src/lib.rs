//! Runs SASS without a GPU.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]
