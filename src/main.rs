//! The `pidl` command.

mod cli;

#[global_allocator]
static ALLOCATOR: cli::memory::Allocator = cli::memory::Allocator;

fn main() -> std::process::ExitCode {
    cli::main()
}
