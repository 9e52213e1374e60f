fn main() -> std::process::ExitCode {
    kestrelc::main()
}
