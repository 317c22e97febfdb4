import json
import subprocess
import sys

from assistant.settings import toml_file


def test_ask_lists_the_cited_file_in_sources(tmp_path):
    (path := tmp_path / "lease.md").write_text("# Lease\n\nThe rent is 950 euros a month.")
    toml_file.get_path().parent.mkdir(parents=True, exist_ok=True)
    toml_file.get_path().write_text(f"[chat]\nfolders = ['{tmp_path}']\n")
    command = [sys.executable, "-m", "assistant", "ask", "--json", "--llm", "none", "How much is my rent?"]
    turn = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert turn["reply"] == "According to lease: The rent is 950 euros a month."
    assert turn["sources"] == [str(path)]
