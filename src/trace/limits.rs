//! Where reading stops. Each limit is far above real use, and `docs/formats.md` states it.

pub const MIB: usize = 1 << 20;

/// One line, or one CSV row that spans several.
pub const LINE_BYTES: usize = MIB;
pub const LINES: u64 = 200_000_000;
pub const JOBS: usize = 50_000_000;
/// Memory for job names and distinct declarations together.
pub const DESCRIPTION_BYTES: u64 = 4 << 30;

/// Real logs unpack to about ten times their size.
pub const GZIP_RATIO: u64 = 200;
/// Up to here, any ratio is harmless.
pub const GZIP_FREE_BYTES: u64 = 64 << 20;
