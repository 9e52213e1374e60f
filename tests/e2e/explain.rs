use crate::visit::Visit;

#[test]
fn a_code_in_any_case_gets_its_page() {
    let page = Visit::new().run("explain e0404").exits(0).stdout;
    assert!(page.starts_with("E0404: A ticket sells shares or coins\n"), "{page}");
    assert!(page.contains("Wrong:\n\n    USING SPY\n") && page.contains("Right:"), "{page}");
}

#[test]
fn without_a_code_each_is_listed() {
    assert!(Visit::new().run("explain").exits(0).stdout.contains("\nW0302  A trigger is always true\n"));
}

#[test]
fn an_unknown_code_is_wrong_usage() {
    assert!(Visit::new().run("explain E404").exits(2).stderr.contains("the nearest is E0404"));
}
