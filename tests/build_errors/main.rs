//! What `cargo build` refuses, with the messages pinned. Run with `TRYBUILD=overwrite` to accept new ones.

#[test]
fn refusals_point_at_the_users_tokens() {
    trybuild::TestCases::new().compile_fail("tests/build_errors/cases/*.rs");
}
