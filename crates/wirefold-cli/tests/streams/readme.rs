//! The README's commands, run as written.

use std::fs;

use crate::support::run;

#[test]
fn each_command_prints_what_the_readme_shows() {
    let readme = fs::read_to_string(testkit::corpus("../README.md")).unwrap();
    let sessions =
        readme.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut count = 0;
    for example in sessions.flat_map(|session| session.split("$ ").skip(1)) {
        let (command, shown) = example.split_once('\n').unwrap();
        let line =
            ["cargo run -- ", "wirefold "].iter().find_map(|start| command.strip_prefix(start));
        let output = run(&line.expect(command).replace("corpus/", "../corpus/"), "");
        assert_eq!(output.stdout.replace("../corpus/", "corpus/"), shown, "{command}");
        count += 1;
    }
    assert!(count >= 2);
}
