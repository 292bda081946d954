import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmqr import CmqrError, read_questions
from cmqr.data.folder import VideoFolder

HEADER = ["video", "question", "answer"]
WORDS = st.sampled_from(
    ["what", "is", "it,", 'the "big"', "dog;", "=1+1", "<b>", "café", "a|b", "NA"]
)
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["007", "a b.mp4", "-x", "1e3"]),
        st.lists(WORDS, min_size=1, max_size=6).map(" ".join),
        st.sampled_from(["na", "none", "12", "null", "yes", "dog, big", "1.50"]),
    ),
    min_size=1,
    max_size=5,
)


def read(folder, content, name="questions.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_questions(folder / name)


@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    case=st.sampled_from([str, str.upper, str.title]),
    margin=st.sampled_from(["", " "]),
    above=st.lists(st.sampled_from([[], ["My questions, 2026"], ["", "", ""]]), max_size=3),
    order=st.permutations(range(3)),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_however_a_table_was_saved_it_gives_the_same_questions(
    tmp_path_factory, rows, separator, ending, encoding, case, margin, above, order, quoting
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(above)
    for row in [[case(name) for name in HEADER], *((v, q, case(a)) for v, q, a in rows)]:
        writer.writerows([[margin + row[column] + margin for column in order], ["", "", ""]])
    questions = read(tmp_path_factory.getbasetemp(), text.getvalue().encode(encoding))
    assert [(q.video, q.text, q.answer) for q in questions] == rows


@given(rows=ROWS, as_lines=st.booleans(), case=st.sampled_from([str, str.upper]))
def test_json_gives_the_same_questions(tmp_path_factory, rows, as_lines, case):
    entries = [dict(zip(map(case, HEADER), row, strict=True)) for row in rows]
    text = "\r\n\r\n".join(map(json.dumps, entries)) if as_lines else json.dumps(entries, indent=2)
    questions = read(tmp_path_factory.getbasetemp(), text, "questions.jsonl")
    assert [(q.video, q.text, q.answer) for q in questions] == rows


@given(
    junk=st.binary(max_size=60) | st.text('{}[]",;\n:1av ', max_size=60).map(str.encode),
    headed=st.booleans(),
)
def test_any_bytes_give_questions_or_a_sentence(tmp_path_factory, junk, headed):
    try:
        assert all(
            q.words
            for q in read(
                tmp_path_factory.getbasetemp(), b"video,question,answer\n" * headed + junk
            )
        )
    except CmqrError as error:
        assert str(error).startswith("questions.csv")


def test_a_case_keeps_its_key_with_or_without_an_extension_but_no_two_videos_share_one(tmp_path):
    rows = "".join(f"{video},what?,dog\n" for video in ("walk 1.5", "Walk 1.5.MP4", "walk 1.6"))
    bare, extended, other = (q.key for q in read(tmp_path, f"video,question,answer\n{rows}"))
    assert bare == extended != other


def test_numbers_are_one_answer_however_they_are_written(tmp_path):
    lines = [
        json.dumps({"video": 7, "question": "how many?", "answer": each})
        for each in (2, "2", "Two ", 2.0, "2.0")
    ]
    assert {(q.video, q.answer) for q in read(tmp_path, "\n".join(lines))} == {("7", "2")}


@pytest.mark.parametrize(
    "cell", ["cat|Dog", "cat; Dog", '"cat, Dog"', '"[""cat"", ""Dog""]"', '"cat\nDog"']
)
def test_options_may_be_separated_in_any_usual_way(tmp_path, cell):
    (question,) = read(tmp_path, f"video,question,answer,options\nv,which?,dog,{cell}\n")
    assert question.options == ("cat", "Dog")
    assert question.credit("Dog") == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("v,,dog,", "question is empty"),
        ("v,what?,,", "“answer” is empty"),
        (",what?,dog,", "“video” is empty"),
        ("v,well, what, then?,dog,", "more cells than columns"),
        ('v,"what?,dog,\nv,who?,man,', "quote is never closed"),
        ("v,which?,cow,cat|dog", "text of one of the options"),
        ("v,which?,1,cat|dog", "counted from 0 or from 1"),
        ("v,which?,C,cat|dog", "letter of one of the options"),
        ("v,what?,#N/A,", "formula's error"),
        (f"v,{'a ' * 61},dog,", "61 words"),
        (f"v,which?,0,{'|'.join(map(str, range(21)))}", "21 options"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, row, cause):
    with pytest.raises(CmqrError, match=f"questions.csv, row 4: .*{cause}"):
        read(tmp_path, f"Title\nvideo,question,answer,options\nv,what?,dog,\n{row}\n")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused_with_the_way_out(tmp_path, encoding):
    with pytest.raises(CmqrError, match="CSV UTF-8"):
        read(tmp_path, "video,question,answer\nv,what?,café\n".encode(encoding))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((name, "007.mp4") for name in ("007", "007.mp4", "7", "7.0", "007.MP4")),
        ("walk 1.5", "Walk 1.5.MOV"),
        ("a\\same.mp4", "a/same.mp4"),
        ("b/same", "b/same.mp4"),
        ("deep", "a/deep.gif"),
        ("old/007.mp4", "007.mp4"),
        ("08", "08.mp4"),
    ],
)
def test_a_video_is_found_by_any_spelling_that_fits_only_it(tmp_path, name, file):
    for each in (
        "007.mp4",
        "007.txt",
        "Walk 1.5.MOV",
        "a/same.mp4",
        "b/same.mp4",
        "a/deep.gif",
        "8.mp4",
        "08.mp4",
    ):
        (tmp_path / each).parent.mkdir(exist_ok=True)
        (tmp_path / each).touch()
    folder = VideoFolder([tmp_path])
    assert folder(name).path == tmp_path / file
    with pytest.raises(CmqrError, match=r"could be a/same\.mp4 or b/same\.mp4"):
        folder("same")
    with pytest.raises(CmqrError, match="no video named"):
        folder("b/deep.gif")
