"""`harken dictation import` and `export`."""

import json

import pytest

from assistant.cli.dictation import export_tables, import_tables
from assistant.errors import HarkenError
from assistant.settings import toml_file

pytestmark = pytest.mark.usefixtures("isolated_home")


def test_imports_are_merged_and_exported(tmp_path):
    snippets = {"sign off": "Regards,\nZoë"}
    (tmp_path / "first.json").write_text(
        json.dumps({"replacements": {"A sap": "asap", "okay": "OK"}, "snippets": snippets})
    )
    (tmp_path / "second.csv").write_text("a sap;ASAP\r\n\r\neuro sign;€\r\n", "utf-8-sig")
    import_tables(tmp_path / "first.json")
    import_tables(tmp_path / "second.csv")
    export_tables(tmp_path / "exported.json")
    assert json.loads((tmp_path / "exported.json").read_text("utf-8")) == {
        "replacements": {"okay": "OK", "a sap": "ASAP", "euro sign": "€"},
        "snippets": snippets,
    }


@pytest.mark.parametrize(
    ("file_name", "content", "expected"),
    [
        ("tables.json", "{", "Expecting"),
        ("tables.json", '{"clean_up": false}', "only the keys"),
        ("tables.json", '{"snippets": {"a": 1}}', "snippets.a"),
        ("tables.json", '{"replacements": {"?": "b"}}', "a letter or a digit"),
        ("tables.csv", "a,b,c", "two columns"),
    ],
)
def test_invalid_file_changes_nothing(tmp_path, file_name, content, expected):
    (tmp_path / file_name).write_text(content)
    with pytest.raises(HarkenError, match=expected):
        import_tables(tmp_path / file_name)
    assert not toml_file.get_path().exists()
