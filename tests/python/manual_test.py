import re
from pathlib import Path


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), {})
    printed = capsys.readouterr().out
    assert all(shown in printed for shown in re.findall(r"  # (\[.*\])", page))
    assert "jobs wait" in printed
