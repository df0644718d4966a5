"""A kept edit of a prompt can be mended or taken back."""

from pathlib import Path


def test_a_prompt_is_mended_after_its_last_iteration_and_can_then_be_undone(serve, write, command):
    write([{"text": f"this is message number {n}", "expected_label": "yes"} for n in range(80)])
    serve(lambda call: {"label": "yes" if "rule" in call.system or int(call.user.split()[-1]) % 4 == 0 else "no"})
    command("init", "--model", "openai:m", "--iterations", "1")
    command("start")
    prompt = Path("prompt.md")
    original = prompt.read_text()
    prompt.write_text(original.replace("it.", "it by the damn rule."))
    assert command("try", "-m", "state the rule", "--json").data["verdict"] == "keep"
    prompt.write_text(original.replace("it.", "it by the rule."))
    assert command("try", "--fix", "--json").data["verdict"] == "keep"
    assert command("undo", "--json").data["undone"] == [1, 2]
    assert (command("finish", "--json").data["outcome"], prompt.read_text()) == ("no-improvement", original)
