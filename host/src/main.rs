//! The `packhost` command.

fn main() -> std::process::ExitCode {
    packhost::cli::main()
}
