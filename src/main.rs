//! The `markgate` command.

fn main() -> std::process::ExitCode {
    markgate::cli::main()
}
