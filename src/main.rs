fn main() -> std::process::ExitCode {
    turnaround::run_command_line()
}
