fn main() {
    // The migrations are embedded, and cargo would not notice a new one.
    // The folder is a link to the repository's, so that a packaged crate has a copy.
    println!("cargo::rerun-if-changed=migrations");
}
