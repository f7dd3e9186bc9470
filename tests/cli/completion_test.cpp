#include "cli/cli.hpp"

namespace splitplan::test {

namespace {

/// What bash offers for the last word of `splitplan LINE`.
std::string bash_offers(std::string_view line) {
    const Outcome outcome = shell(fmt::format(R"(source <(splitplan completion bash)
        COMP_WORDS=(splitplan {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _splitplan splitplan "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo -n "${{COMPREPLY[*]}}")",
                                              line));
    CHECK(outcome.err.empty());
    return outcome.out;
}

} // namespace

TEST_CASE("bash completes commands, each one's own flags, and their values") {
    CHECK(bash_offers("pl") == "plan");
    CHECK(bash_offers("plan --max-") == "--max-splits --max-workspace");
    CHECK(bash_offers("run --back") == "--backend");
    CHECK(bash_offers("plan --back").empty());
    CHECK(bash_offers("plan --op arg") == "argmin argmax");
    CHECK(bash_offers("bench --dim 5 --device h") == "h100 h200");
    CHECK(bash_offers("completion z") == "zsh");
    CHECK(bash_offers("plan --problems ''").empty()); // So bash offers files.
    check_bad_input("splitplan completion", "bash, zsh, fish");
}

TEST_CASE("zsh and fish take their scripts, and offer values") {
    if (shell("command -v zsh && command -v fish").status != 0) {
        MESSAGE("skipped: zsh or fish is not installed");
        return;
    }
    const Outcome fish =
        shell(R"(HOME=$PWD fish -c 'splitplan completion fish | source; complete -C "splitplan plan --dtype bf"')");
    CHECK(fish.out.starts_with("bf16"));
    CHECK(fish.err.empty());

    // zsh completes only at a terminal.
    const Outcome zsh = shell(R"(splitplan completion zsh > _splitplan && timeout 20 zsh -fc '
        tab=$(printf "\t"); zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "fpath+=(\$PWD); autoload compinit; compinit -uD; splitplan() { echo ran:\$*; }"
        zpty -w shell "splitplan pla${tab}--dty${tab}bf${tab}"
        zpty -r shell line "*ran:plan*bf16*"; echo $line')");
    CHECK(contains(zsh.out, "ran:plan --dtype bf16"));
}

} // namespace splitplan::test
