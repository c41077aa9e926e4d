import json

from reviewapp.cli import main

LINE = '{"id": "n", "text": "Take 5 mg", "spans": [{"start": 5, "end": 9, "label": "D", "value": "5 mg"}]}\n'


def test_good_lines_are_printed_and_a_bad_one_exits_2(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(LINE + "{oops\n")
    assert main(["convert", str(tmp_path / "a.jsonl"), "--map", "D=DOSAGE"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["spans"][0]["label"] == "DOSAGE"
    assert "a.jsonl, line 2: this is not valid JSON" in err


def test_brat_goes_to_a_folder_and_losses_are_reported(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(LINE)
    assert main(["convert", str(tmp_path / "a.jsonl"), "--to", "brat", "-o", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out/n.ann").read_text() == "T1\tD 5 9\t5 mg\n"
    assert "1 values left out" in capsys.readouterr().err
    assert main(["convert", str(tmp_path / "out/n.ann")]) == 0
    assert json.loads(capsys.readouterr().out)["spans"][0]["text"] == "5 mg"


def test_the_same_id_with_another_text_is_reported_and_the_first_is_kept(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("id,text\nn,one\nN,two\nn,one\nn,three\n,four\n,five\n")
    assert main(["convert", str(path)]) == 2
    out, err = capsys.readouterr()
    assert [json.loads(line)["text"] for line in out.splitlines()] == ["one", "two", "one", "four", "five"]
    [message] = err.splitlines()
    assert message.startswith(f"{path}, line 5: another text already has the id 'n'")


def test_the_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(LINE)
    assert main(["convert", str(path), "-o", str(path)]) == 2
    assert path.read_text() == LINE


def test_a_full_disk_leaves_the_earlier_output_as_it_was(tmp_path, capsys, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.jsonl").write_text(LINE)
    (earlier := tmp_path / "out.csv").write_text("earlier")
    earlier.chmod(0o600)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        assert main(["convert", str(tmp_path / "a.jsonl"), "--to", "csv", "-o", str(earlier)]) == 2
    assert "out.csv was not written: No space left" in capsys.readouterr().err
    assert (earlier.read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)
    assert main(["convert", str(tmp_path / "a.jsonl"), "--to", "csv", "-o", str(earlier)]) == 0
    assert ("Take 5 mg" in earlier.read_text(), earlier.stat().st_mode & 0o777) == (True, 0o600)
