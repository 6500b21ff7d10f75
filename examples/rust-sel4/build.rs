fn main() {
    // defmt's script alone would put the code at address 0, so ours goes first.
    let folder = env!("CARGO_MANIFEST_DIR");
    println!("cargo::rerun-if-changed=monitor.ld");
    println!("cargo::rustc-link-arg-bin=gumbomon_monitor=-T{folder}/monitor.ld");
    println!("cargo::rustc-link-arg-bin=gumbomon_monitor=-Tdefmt.x");
    // A read-only part of the data would be a segment in the middle of a page.
    println!("cargo::rustc-link-arg-bin=gumbomon_monitor=-znorelro");
}
