//! The page: paints what the worker answers, and parses nothing itself.
//!
//! Each layer uses only those above it in this list:
//!
//! | Layer | Holds |
//! |---|---|
//! | `platform` | The browser, and the connection to a worker |
//! | `state` | The link that names what is on screen, the actions that change it, and the hooks that ask the worker |
//! | `controls` | Parts that many views use |
//! | `views` | Each is a function of the link, and fetches its own data |
//! | `app` | The open files, the history, and what surrounds every view |

mod app;
mod controls;
mod platform;
mod state;
mod views;
